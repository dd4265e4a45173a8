"""Where each Item of a 10-K or 10-Q starts and ends.

Every line that opens with an Item number is a candidate. Contents rows and mentions in running text are
set aside, the rest are scored, and the best-scoring chain in the form's order gives the headings.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass

from finlake.udfs.edgar.forms import Item
from finlake.udfs.text.lines import is_title_case

_HEADING = re.compile(
    r"^[ \t]*(?:part\s+(?:I{1,3}|IV)\b[^\n]{0,30}?)?(?P<heading>i ?t ?e ?m ?s?[\s.:#-]{0,3}(?:no\.?\s*)?"
    r"(?P<number>\d{1,2}(?!\d)|[IL](?![a-z]{2}))(?:[ .(-]{0,2}(?P<letter>[A-C])(?![a-z])\)?)?(?:\s?\(T\)|T\b)?)"
    r"(?P<rest>[^\n]*)",
    re.I | re.M,
)
_PART = re.compile(r"^[ \t]*part[ \t]+(II|I|1|2)\b(?![^\n]*\d$)[^\n]{0,60}$", re.I | re.M)
_SIGNATURES = re.compile(
    r"^[ \t]*(?:signatures?[.:]?$|pursuant to the requirements of (?:section 13|the sec))", re.I | re.M
)
_TRAILING_PART = re.compile(r"(?:\n[ \t]*(?:part\s+[IV12]+\b[^\n]{0,60}|other information|))+\s*$", re.I)
_PAGE_REFERENCE = re.compile(r"(?:\t|\.\.| {2})\s*(?:pages? )?(?:[A-Z]{1,3}-)?\d{1,3}(?:\s?[-–,]\s?\d{1,3})*\s*$", re.I)
_MENTION = re.compile(r"\s*(?:[,;)”\"]|\.?\d|(?:of|in|to|above|below|is|for|under|herein|hereof)\b)")
_COMBINED = re.compile(r"[\s.]*(?:,|and|&|through|-)\s*(?:item\s*)?\d", re.I)
_PROSE = re.compile(r"[a-z]{2}[.:]|none|not applicable", re.I)


@dataclass(frozen=True)
class Section:
    item: str
    start: int
    end: int


@dataclass(frozen=True)
class _Candidate:
    number: str
    line_start: int
    start: int
    title: str
    """The letters that follow the number, from the next line too."""
    has_body: bool
    is_contents_row: bool


def find_sections(text: str, items: tuple[Item, ...]) -> list[Section]:
    parts = [(match.start(), "I" if match[1].upper() in ("I", "1") else "II") for match in _PART.finditer(text)]
    options = []
    for candidate in _outside_contents(_candidates(text)):
        latest = bisect_right(parts, (candidate.start, "III"))
        for rank, item in enumerate(items):
            if item.number.rpartition(".")[2] == candidate.number:
                options.append((candidate, rank, _score(candidate, item, parts[latest - 1][1] if latest else "I")))
    chain = _best_chain(options, len(items))
    if not chain:
        return []
    signatures = _SIGNATURES.search(text, chain[-1][0].start)
    ends = [candidate.line_start for candidate, _ in chain[1:]] + [signatures.start() if signatures else len(text)]
    return [
        Section(items[rank].number, candidate.start, _trimmed(text, candidate.start, end))
        for (candidate, rank), end in zip(chain, ends, strict=True)
    ]


def _candidates(text: str) -> list[_Candidate]:
    matches = [
        match
        for match in _HEADING.finditer(text)
        if match["heading"][0] == "I" and (_COMBINED.match(match["rest"]) or not _MENTION.match(match["rest"]))
    ]
    candidates = []
    for match, end in zip(matches, [*(later.start() for later in matches[1:]), len(text)], strict=False):
        following = text[match.end("heading") : min(end, match.end() + 2000)]
        first_lines = following.split("\n", 2)
        number = match["number"] if match["number"].isdigit() else "1"
        title_line = match["rest"] if re.search("[A-Za-z]{3}", match["rest"]) else " ".join(first_lines[:2])
        candidates.append(
            _Candidate(
                number=str(int(number)) + (match["letter"] or "").upper(),
                line_start=match.start(),
                start=match.start("heading"),
                title=re.sub("[^a-z]", "", title_line[:150].lower()),
                has_body=len(following) > 400
                or (bool(_PROSE.search(following[len(title_line) :])) or not is_title_case(following[100:])),
                is_contents_row=bool(_PAGE_REFERENCE.search(title_line[-40:])),
            )
        )
    return candidates


def _outside_contents(candidates: list[_Candidate]) -> list[_Candidate]:
    """Drop each run of close candidates in which most carry a page number or head nothing and recur."""
    runs: list[list[_Candidate]] = []
    for candidate in candidates:
        previous = runs[-1][-1] if runs else None
        starts_over = previous and candidate.number == "1" and previous.number not in ("3", "4")
        if previous and candidate.start - previous.start < 700 and not starts_over:
            runs[-1].append(candidate)
        else:
            runs.append([candidate])
    kept = []
    for run in runs:
        paged = sum(candidate.is_contents_row for candidate in run)
        bare = sum(not candidate.has_body for candidate in run)
        is_contents = len(run) >= 3 and (paged > len(run) / 2 or (bare > 0.7 * len(run) and run[0].number == "1"))
        if not is_contents:
            kept += run
        elif run[-1].has_body and not run[-1].is_contents_row and run[-1].number == "1":
            kept.append(run[-1])
    return kept


def _score(candidate: _Candidate, item: Item, part: str) -> float:
    score: float = (
        1 + 3 * bool(re.search(item.title, candidate.title)) + candidate.has_body - 2 * candidate.is_contents_row
    )
    if "." in item.number:
        score += 0.5 if item.number.startswith(part + ".") else -0.5
    return score - 2 * ("continued" in candidate.title)


def _best_chain(options: list[tuple[_Candidate, int, float]], ranks: int) -> list[tuple[_Candidate, int]]:
    """The highest-scoring choice of candidates that rise in both position and rank. The earlier wins a tie."""
    best: list[tuple[float, list[tuple[_Candidate, int]]]] = [(0.0, [])] * ranks
    for candidate, rank, score in sorted(options, key=lambda option: (option[0].start, -option[1])):
        total, chain = max([(0.0, []), *best[:rank]], key=lambda entry: entry[0])
        if score > 0 and total + score > best[rank][0]:
            best[rank] = (total + score, [*chain, (candidate, rank)])
    return max(best, key=lambda entry: entry[0])[1] if best else []


def _trimmed(text: str, start: int, end: int) -> int:
    """The section's end without the "PART II" line that belongs to the next one."""
    tail_start = max(start, end - 200)
    tail = text[tail_start:end].rstrip()
    match = _TRAILING_PART.search(tail)
    return tail_start + (match.start() if match else len(tail))
