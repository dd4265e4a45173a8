"""Groups words into lines. A wide gap ends a line, so each column and each table cell has lines of its own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median

from finlake.udfs.pdf.markers import DOUBTFUL, NOTE_MARK, readings
from finlake.udfs.pdf.pages import Box, Page, Style, Word

_LEADER = re.compile(r"[.…_·]{4,}")
_NUMBERED = re.compile(r"(?:item|article|section) \d{1,3}[A-C]?\W*", re.I)
_GLUED_MARKER = re.compile(r"(?:\(\d{1,2}\)|\([a-z]{1,4}\)|[ivx]{1,4}\.|-)(?=[A-Z][a-z])|[•●▪\ue000-\uf8ff](?=\w)")
_WORDY = re.compile(r"[^\W\d_]{2}")
_FIGURE = re.compile(r"[^\w]*(?:[A-Z]{1,3}[- ]?)?\d[^a-zA-Z]*(?:[A-Z]{3}|bps)?|[-–—$€£%]+|n/?a|none|nil|néant", re.I)


class Line:
    __slots__ = ("is_cell", "left", "right", "size", "text", "words", "y")

    def __init__(self, words: list[Word], is_cell: bool = False) -> None:
        main = max(words, key=lambda word: len(word.text))
        self.words, self.is_cell = words, is_cell
        self.text = " ".join([word.text for word in words])
        self.left, self.right, self.y, self.size = words[0].left, words[-1].right, main.y, main.style.size

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def is_figure(self) -> bool:
        return _FIGURE.fullmatch(self.text) is not None

    @property
    def is_prose(self) -> bool:
        return len(self.words) >= 4 and sum(word.text[0].islower() for word in self.words) >= 2 and not self.is_cell

    @property
    def markers(self) -> list[Word]:
        """The words that may be a list's markers: one, or two as in "(C) (i)"."""
        words = self.words
        if len(words) < 2 or not readings(words[0].text):
            return []
        is_apart = words[1].left - words[0].right > 0.5 * self.size
        if DOUBTFUL.fullmatch(words[0].text) and not (is_apart or (words[0].text == "o" and words[1].text.istitle())):
            return []
        is_double = is_apart and len(words) > 2 and any(reading.number for reading in readings(words[1].text))
        return words[: 1 + is_double]

    @property
    def opens_note(self) -> bool:
        """Whether the line starts with a footnote mark, which is raised or set apart."""
        if len(self.words) < 3 or not NOTE_MARK.fullmatch(self.words[0].text):
            return False
        mark, word = self.words[:2]
        return word.text[0].isupper() and (
            mark.style.size < max(self.size - 0.9, 6) or word.left - mark.right > 0.6 * self.size
        )


def lines_of(page: Page) -> list[Line]:
    """Returns the page's lines from top to bottom."""
    lines = [line for run in _runs(page.words) for line in _cut(run) if line.text.strip("_")]
    _mark_underlined(lines, [box for box in page.shapes if box.bottom - box.top < 2.5 < box.right - box.left])
    dots = [box for box in page.shapes if 1.5 < box.right - box.left < 6 and 1.5 < box.bottom - box.top < 6]
    lines += _drawn_bullets(dots, lines) if len(dots) < 200 else []
    return _with_markers_joined(sorted(lines, key=lambda line: line.y))


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Lines, from top to bottom, grouped by baseline and then from left to right."""
    rows: list[list[Line]] = []
    for line in lines:
        if rows and line.y - rows[-1][0].y < 0.55 * max(line.size, rows[-1][0].size):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) if len(row) > 1 else row for row in rows]


def joined(row: list[Line]) -> Line:
    return row[0] if len(row) == 1 else Line([word for line in row for word in line.words])


def _runs(words: list[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in words:
        if run:
            last = run[-1]
            size = max(word.style.size, last.style.size)
            if abs(word.y - last.y) > 0.6 * size or word.left < last.right - size:
                yield run
                run = []
        run.append(word)
    if run:
        yield run


def _cut(run: list[Word]) -> list[Line]:
    if glued := _GLUED_MARKER.match(run[0].text):
        first, middle = run[0], run[0].left + (run[0].right - run[0].left) * glued.end() / len(run[0].text)
        run[:1] = (
            first._replace(text=glued[0], right=middle),
            first._replace(text=first.text[glued.end() :], left=middle),
        )
    whole = Line(run)
    if _LEADER.search(whole.text.replace(". ", ".")) and whole.text[-1].isalnum():  # a row of the contents
        return [Line(words, is_cell=True) for words in _around_leader(run) if words]
    gaps = [following.left - word.right for word, following in pairwise(run)]
    if not gaps or max(gaps) < whole.size:
        return [whole]
    # Justified text has wide gaps too, but all alike.
    is_wordy = sum(word.text[0].islower() for word in run) > len(run) / 3 and len(run) > 3
    limit = max(whole.size * 1.1, min(2.2 * median(gaps), 4 * whole.size) if is_wordy else 0)
    cuts = [0, *(n + 1 for n, gap in enumerate(gaps) if gap > limit), len(run)]
    return [Line(run[start:end]) for start, end in pairwise(cuts)]


def _around_leader(run: list[Word]) -> tuple[list[Word], list[Word]]:
    pieces = [
        word._replace(text=piece, left=word.right if n else word.left)
        for word in run
        for n, piece in enumerate(_LEADER.split(word.text))
        if piece.strip(".")
    ]
    return pieces[:-1], pieces[-1:]


def _mark_underlined(lines: list[Line], rules: list[Box]) -> None:
    """Marks a line's first words as underlined if a drawn rule below them starts and ends where they do."""
    by_height: defaultdict[int, list[Box]] = defaultdict(list)
    for rule in rules:
        by_height[int(rule.bottom // 4)].append(rule)
    for line in lines if rules else ():
        for rule in by_height[int(line.y // 4)] + by_height[int(line.y // 4) + 1]:
            if 0 < rule.bottom - line.y < 4 and line.left - 3 < rule.left < line.words[len(line.markers)].left + 3:
                count = next((n + 1 for n, word in enumerate(line.words) if abs(word.right - rule.right) < 5), 0)
                line.words[:count] = [
                    word._replace(style=word.style._replace(is_underlined=True)) for word in line.words[:count]
                ]


def _drawn_bullets(dots: list[Box], lines: list[Line]) -> list[Line]:
    """Browsers print a bullet as a small shape, not as a character."""
    bullets = {}
    for dot in dots:
        level = [
            line for line in lines if line.y - 0.75 * line.size < dot.top and dot.bottom < line.y + 0.1 * line.size
        ]
        for line in level:
            is_free = not any(other.left < dot.right and dot.left < other.right + line.size for other in level)
            if 0 < line.left - dot.right < 2.5 * line.size and is_free and not line.markers:
                bullets[id(line)] = Line([Word("•", dot.left, dot.right, line.y, Style(line.size, False, False))])
    return list(bullets.values())


def _with_markers_joined(lines: list[Line]) -> list[Line]:
    """Joins each list marker to its text, from which a tab may separate it by a wide gap."""
    result = []
    for row in rows_of(lines):
        kept = [row[-1]]
        for line in reversed(row[:-1]):
            text = kept[-1]
            is_marker = len(line.words) <= 2 and all(readings(word.text) for word in line.words)
            is_marker |= bool(
                _NUMBERED.fullmatch(line.text)
                or (NOTE_MARK.fullmatch(line.text) and text.is_prose and text.left - line.right < 3 * text.size)
            )
            if is_marker and text.left - line.right < 7 * text.size and _WORDY.search(text.text) and not text.is_figure:
                kept[-1] = Line(line.words + text.words, text.is_cell)
            else:
                kept.append(line)
        result += kept
    return sorted(result, key=lambda line: line.y)
