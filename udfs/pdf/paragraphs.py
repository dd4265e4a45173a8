"""The lines of one column as paragraphs and table rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from finlake.udfs.pdf.lines import Line, joined, rows_of
from finlake.udfs.pdf.markers import readings
from finlake.udfs.pdf.pages import Style, Word
from finlake.udfs.pdf.tables import table_runs
from finlake.udfs.text.lines import is_closed

_ENDS_ENTRY = re.compile(r"(?:[;,]\s*(?:and|or|and/or|et|ou|et/ou)|[.!?:;][\"'”’»)\]\s]*\d{0,2})$")
_OPEN_END = re.compile(
    r"(?:\b(?:an?|and|as|at|by|for|from|in|its|of|on|or|the|to|under|with|à|aux?|d[eu]|des|en|et|l[ae]|les|ou|par|pour"
    r"|sur|une?)|[a-z]-|,)$"
)


@dataclass(eq=False)
class Paragraph:
    lines: list[Line]
    shift: float = 0
    is_row: bool = False
    """Its `lines` are then the cells of one row of a table."""
    is_aside: bool = False
    """A side heading, a note in the margin, or a footnote."""
    opens_column: bool = False
    is_full: bool = False
    """Its last line reaches the column's edge."""
    pages: list[int] = field(default_factory=list)
    """The page number of each line."""

    @property
    def markers(self) -> list[Word]:
        return [] if self.is_row else self.lines[0].markers

    @property
    def marks(self) -> int:
        """How many words at its start are a list's markers or a footnote's mark."""
        return len(self.markers) or int(self.lines[0].opens_note and not self.is_row)

    @property
    def words(self) -> list[Word]:
        """Without the opening `marks`."""
        return [word for line in self.lines for word in line.words][self.marks :]

    @property
    def style(self) -> Style:
        words = self.words
        return Counter([word.style for word in words if len(word.text) > 1] or [words[0].style]).most_common(1)[0][0]


def paragraphs_of(lines: list[Line], shift: float, is_aside: bool = False) -> list[Paragraph]:
    if not lines:
        return []
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    result: list[Paragraph] = []
    for is_table, rows in table_runs(rows_of(lines), left, right):
        if is_table:
            result += [Paragraph(row, shift, is_row=True) for row in rows]
        else:
            result += [
                Paragraph(group, shift, is_aside=is_aside, is_full=group[-1].right > right - 0.2 * (right - left))
                for block in _blocks([joined(row) for row in rows], right)
                for group in _groups(block, right, is_aside)
            ]
    result[0].opens_column = True
    return result


def goes_on(paragraph: Paragraph, following: Paragraph) -> bool:
    """Whether `following`, the first paragraph of a column or page, continues `paragraph`."""
    last, first = paragraph.lines[-1], following.lines[0]
    if paragraph.is_row or following.is_row or first.opens_note or abs(last.size - first.size) > 0.6:
        return False
    if first.markers and _opens_entry(last, first, is_short=not paragraph.is_full):
        return False
    if _ENDS_ENTRY.search(last.text) and not first.text[0].islower():
        return False
    if first.text[0].islower():
        return not last.text.endswith((":", "; and", "; or")) and (paragraph.is_full or not is_closed(last.text))
    is_cut = paragraph.is_full or (last.is_prose and _OPEN_END.search(last.text) is not None and last.text[-1] != ",")
    is_prose = is_cut and (last.is_prose or len(paragraph.lines) > 1) and not _changes_font(last, first)
    return is_prose and (len(following.lines) > 1 or is_closed(first.text) or bool(_OPEN_END.search(last.text)))


def _blocks(lines: list[Line], right: float) -> Iterator[list[Line]]:
    """Runs of lines with no more than the usual space between them."""
    steps = [(following.y - line.y) / following.size for line, following in pairwise(lines)]
    within = sorted(
        step for step, line in zip(steps, lines[1:], strict=False) if line.text[0].islower() and not line.markers
    )
    usual = min(within[len(within) // 2], 2.5) if within else 1.25
    start = 0
    for n, step in enumerate(steps, 1):
        line, following = lines[n - 1], lines[n]
        is_open = following.text[0].islower() or (line.is_prose and _OPEN_END.search(line.text))
        is_cut_short = is_open and not following.markers and not _ENDS_ENTRY.search(line.text)
        if step > usual + 0.28 and not (is_cut_short and step < 3 and not _has_room(line, following, right)):
            yield lines[start:n]
            start = n
    yield lines[start:]


def _groups(block: list[Line], right: float, is_aside: bool) -> Iterator[list[Line]]:
    widest = max(block, key=lambda line: line.right)
    wraps = any(line.text[0].islower() and not line.markers for line in block[1:]) or _OPEN_END.search(widest.text)
    edge = widest.right if wraps else right  # a box or a quotation is narrower than its column
    group = block[:1]
    for line, following in pairwise(block):
        if _breaks(line, following, _has_room(line, following, edge) and not is_aside, len(group) == 1):
            yield group
            group = []
        group.append(following)
    yield group


def _breaks(line: Line, following: Line, is_short: bool, is_first: bool) -> bool:
    if following.markers or following.opens_note:
        return following.opens_note or _opens_entry(line, following, is_short)
    if line.text.count("(") > line.text.count(")") and re.match(r"[^(]*\w\W?\)", following.text):
        return False
    if following.text[0].islower():
        return is_short and (line.text.endswith((":", ";")) or _changes_font(line, following))
    if _changes_font(line, following) and (is_short or not _OPEN_END.search(line.text)):
        return True
    if is_short:
        is_cut = line.is_prose and not _ENDS_ENTRY.search(line.text) and not is_first and len(following.words) < 3
        is_long = line.is_prose and line.width > 45 * line.size and line.text[-1].isalpha()
        return (
            not (_OPEN_END.search(line.text) or is_long or (is_cut and is_closed(following.text)))
            or line.width < 12 * line.size
        )
    is_indented = following.left - line.left > line.size and not (is_first and line.markers)
    is_outdented = line.left - following.left > line.size and not is_first
    return bool(is_indented or is_outdented) and _ENDS_ENTRY.search(line.text) is not None


def _opens_entry(line: Line, following: Line, is_short: bool) -> bool:
    """Whether a marker starts a list item. A wrapped line may start with "(ii)" by chance, but has no tab after it."""
    marker, word = following.words[:2]
    is_symbol = not readings(marker.text)[0].number and marker.text not in "-–—"
    spaces = sorted(after.left - before.right for before, after in pairwise(following.words[1:]))
    is_tabbed = word.left - marker.right > (spaces[len(spaces) // 2] if spaces else 0) + 0.3 * following.size
    has_next = any(readings(each.text) and each.text[0] == "(" for each in following.words[3:])
    before = (each for word in line.markers for each in readings(word.text))
    successors = {(each.series, each.number + bool(each.number)) for each in before}
    is_next = abs(following.left - line.left) < 2 and not successors.isdisjoint(readings(marker.text)) and not has_next
    if is_symbol or is_next or is_tabbed or is_short or (line.text.endswith(":") and not has_next):
        return True
    is_in_line = abs(following.left - line.left) < 2 and not line.markers and marker.text.startswith("(")
    return bool(_ENDS_ENTRY.search(line.text)) and not (is_in_line and not line.text.endswith("."))


def _has_room(line: Line, following: Line, edge: float) -> bool:
    """Whether the next word would have fitted, so that the line was ended on purpose."""
    words = following.words[:2] if following.words[1:] and len(following.words[1].text) == 1 else following.words[:1]
    return line.right + words[-1].right - words[0].left + 1.5 * line.size < edge


def _changes_font(line: Line, following: Line) -> bool:
    if abs(line.size - following.size) > 0.9:
        return True
    before, after = ({word.style[1:] for word in each.words if word.text[0].isalpha()} for each in (line, following))
    return bool(before and after) and before.isdisjoint(after)
