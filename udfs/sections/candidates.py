"""Lines that may be an Item's heading, with the evidence for each.

Every line that opens with an Item number is one, unless it is a mention in running text or a row of the contents.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from finlake.udfs.edgar.blocks import EMPHASIS, TARGET
from finlake.udfs.edgar.forms import Item, numbers_of
from finlake.udfs.sections.headings import headings, is_only_a_link, letters_of
from finlake.udfs.text.lines import is_title_case

EXACT, INSERTION, DELETION, SUBSTITUTION, CLUE, NUMBER_ONLY = range(1, 7)
"""How much a title differs from the official one. The first four are the "specificities" of Carroll and Lee."""

_HEADING = re.compile(
    r"\n[ \t]*(?:part\s{1,9}(?:I{1,3}|IV)\b[^\n]{0,30}?)?(?P<heading>i ?t ?e ?m ?s?[\s.:#-]{0,3}(?:no\.?\s?)?"
    r"(?P<number>[0-9]{1,2}(?!\d)|[IL](?![a-z]{2}))(?:[ .(-]{0,2}(?P<letter>[A-C])(?![a-z])\)?)?(?:\s?\(T\)|T\b)?)"
    r"(?P<rest>[^\n]{0,2000})",
    re.I,
)
_PART = re.compile(r"\n[ \t]*part[ \t]+(II|I|1|2)\b(?![^\n]{0,60}\d$)[^\n]{0,60}$", re.I | re.M)
_PAGE_REFERENCE = re.compile(r"(?:\t|\.\.| {2})\s*(?:pages? )?(?:[A-Z]{1,3}-)?\d{1,3}(?:\s?[-–,]\s?\d{1,3})*\s*$", re.I)
_MENTION = re.compile(
    r"\s*(?:,(?!\s*[A-Z][^,.]{3,100}$)|[;)”\"]|\.?\d|(?:of|in|to|above|below|is|for|under|herein|hereof)\b)"
)
_COMBINED = re.compile(r"(?:[\s.]*(?:,\s*and|,|and|&|through|-)\s*(?:item\s*)?\d{1,2}[A-C]?\b)+", re.I)
_PROSE = re.compile(r"[a-z]{2}[.:]|none|not applicable", re.I)


@dataclass(frozen=True)
class Line:
    number: str
    line_start: int
    start: int
    title: str
    """What follows the number, from the next line too."""
    also: tuple[str, ...]
    """The other numbers of a combined heading."""
    part: str
    marks: int
    has_body: bool
    is_contents_row: bool


@dataclass(frozen=True)
class Candidate:
    line: Line
    item: Item
    rank: int
    """The Item's place in the form's order."""
    specificity: int
    score: float

    @property
    def start(self) -> int:
        return self.line.start


def find_candidates(text: str, items: tuple[Item, ...], marks: dict[int, int]) -> list[Candidate]:
    numbers = numbers_of(items)
    candidates = []
    for line in _outside_contents(item_lines(text, marks)):
        for rank, number in enumerate(numbers):
            if number.rpartition(".")[2] == line.number:
                meanings = [(specificity(line.title, item), item) for item in items if item.number == number]
                grade, item = min(meanings, key=lambda meaning: meaning[0])
                score = _score(line, item, grade)
                if grade == NUMBER_ONLY and (named := _named_by_title(line.title, items)):
                    item, grade = replace(named, number=number), CLUE
                candidates.append(Candidate(line, item, rank, grade, score))
    return candidates


def _named_by_title(title: str, items: tuple[Item, ...]) -> Item | None:
    """Small companies kept the 10-KSB's numbers in their 10-Ks. The title then says what an Item is."""
    letters = letters_of(title[:200])
    clues = [(match.start(), n) for n, item in enumerate(items) if (match := re.search(item.clue, letters))]
    return items[min(clues)[1]] if clues and min(clues)[0] <= len("consolidated") else None


def unnumbered_candidates(text: str, items: tuple[Item, ...], marks: dict[int, int]) -> list[Candidate]:
    """Headings that give the regulation's title without the word "Item"."""
    numbers = numbers_of(items)
    clue = re.compile("|".join(item.clue for item in items))
    candidates = []
    for heading in headings(text, 0, len(text), marks):
        mark = marks.get(heading.start, 0)
        if is_only_a_link(mark) or not clue.search(heading.letters):
            continue
        title = re.sub(r"^\d{1,2}[A-C]?\W+", "", heading.title)
        has_body = bool(
            _PROSE.search(text, heading.start + len(heading.title), heading.start + len(heading.title) + 300)
        )
        for item in items:
            grade, size = specificity(title, item), len(_label_words(item.label))
            is_whole = len(_words(title)) <= size + (3 if size > 1 and heading.weight else 0)
            if (grade == EXACT and is_whole) or (grade < CLUE and size > 4):
                line = Line(item.number, heading.start, heading.start, title, (), "", mark, has_body, False)
                score = _score(line, item, grade) + heading.weight / 2 + 2 * (title != heading.title)
                candidates.append(Candidate(line, item, numbers.index(item.number), grade, score))
    return candidates


def specificity(title: str, item: Item) -> int:
    words, label = _words(title[:200]), _label_words(item.label)
    size = len(label)
    if words[:size] == label:
        return EXACT
    if any(words[:n] + words[n + 1 : size + 1] == label for n in range(size)):
        return INSERTION
    if size > 2 and any(words[: size - 1] == label[:n] + label[n + 1 :] for n in range(size)):
        return DELETION
    if size > 2 and sum(word == wanted for word, wanted in zip(words, label, strict=False)) == size - 1:
        return SUBSTITUTION
    return CLUE if re.search(item.clue, "".join(words)) else NUMBER_ONLY


def item_lines(text: str, marks: dict[int, int]) -> list[Line]:
    padded = "\n" + text  # so that every line follows a line break, which a pattern finds far faster than `^`
    matches = [
        match
        for match in _HEADING.finditer(padded)
        if match["heading"][0] == "I" and (_COMBINED.match(match["rest"]) or not _MENTION.match(match["rest"]))
    ]
    parts = iter(_PART.finditer(padded))
    part, upcoming = "I", next(parts, None)
    lines = []
    for match, end in zip(matches, [*(later.start() for later in matches[1:]), len(padded)], strict=False):
        while upcoming and upcoming.start() <= match.start():
            part, upcoming = "I" if upcoming[1].upper() in ("I", "1") else "II", next(parts, None)
        following = padded[match.end("heading") : min(end, match.end() + 2000)]
        title = match["rest"] if re.search("[A-Za-z]{3}", match["rest"]) else " ".join(following.split("\n", 2)[:2])
        combined = _COMBINED.match(match["rest"]) or re.search(r"and Item \d+[A-C]?", match["rest"][:80])
        lines.append(
            Line(
                number=(str(int(match["number"])) if match["number"].isdigit() else "1")
                + (match["letter"] or "").upper(),
                line_start=match.start(),
                start=match.start("heading") - 1,
                title=title,
                also=tuple(re.findall(r"\d+[A-C]?", combined[0].upper())) if combined else (),
                part=part,
                marks=marks.get(match.start(), 0) | EMPHASIS * match["heading"].isupper(),
                has_body=len(following) > 400
                or bool(_PROSE.search(following, len(title)))
                or not is_title_case(following[100:]),
                is_contents_row=bool(_PAGE_REFERENCE.search(title[-40:])),
            )
        )
    return lines


def _outside_contents(lines: list[Line]) -> Iterator[Line]:
    """Drops tables of contents: runs of nearby lines of which most have a page number or link, or no text below."""
    runs: list[list[Line]] = []
    for line in lines:
        previous = runs[-1][-1] if runs else None
        starts_over = previous and line.number == "1" and previous.number not in ("3", "4")
        if previous and line.start - previous.start < _gap(previous, line) and not starts_over:
            runs[-1].append(line)
        else:
            runs.append([line])
    for run in runs:
        listed = sum(line.is_contents_row or (is_only_a_link(line.marks) and not line.has_body) for line in run)
        bare = sum(not line.has_body for line in run)
        if len(run) < 3 or not (listed > len(run) / 2 or (bare > 0.7 * len(run) and run[0].number == "1")):
            yield from run
        elif run[-1].has_body and not run[-1].is_contents_row and run[-1].number == "1":
            yield run[-1]


def _gap(previous: Line, line: Line) -> int:
    """The most characters between two rows of a table of contents, which may list an Item's parts under it."""
    return 3000 if previous.is_contents_row and not line.has_body else 700


def _score(line: Line, item: Item, grade: int) -> float:
    """A title counts most. The small steps between its grades break ties."""
    score = 1 + (3 + (CLUE - grade) / 20 if grade <= CLUE else 0) + line.has_body
    score += 0.5 * bool(line.marks & EMPHASIS) + bool(line.marks & TARGET)
    score -= 2 * line.is_contents_row + 2 * ("continued" in line.title[:200].lower())
    if "." in item.number:
        score += 0.5 if item.number.startswith(line.part + ".") else -0.5
    return score


def _words(title: str) -> list[str]:
    return re.findall("[a-z]+", re.sub("['’]", "", title.lower()))


_label_words = cache(_words)
