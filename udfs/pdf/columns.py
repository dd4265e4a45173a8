"""Reading order. A page is split recursively at its gutters (blank vertical strips) until each piece is one column."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from finlake.udfs.pdf.lines import Line, rows_of
from finlake.udfs.pdf.paragraphs import Paragraph, paragraphs_of
from finlake.udfs.text.lines import is_closed

_MAX_CUTS = 12


class _Gutter(NamedTuple):
    left: list[Line]
    right: list[Line]
    is_margin: bool
    """One side holds only side headings or notes."""


def in_reading_order(lines: list[Line], shift: float = 0, cuts: int = _MAX_CUTS) -> list[Paragraph]:
    """`shift` is how far this column stands to the right of the first, so that indents compare across columns."""
    gutter = max(_gutters(lines), key=_weight, default=None) if cuts else None
    if gutter is None:
        return paragraphs_of(lines, shift)
    beside = {id(line) for line in gutter.left + gutter.right}
    top = min(gutter.left[0].y, gutter.right[0].y)
    if gutter.is_margin:
        margin = min(gutter.left, gutter.right, key=_width)
        notes = paragraphs_of(margin, shift, is_aside=True)
        return _interleaved(in_reading_order([line for line in lines if line not in margin], shift, cuts - 1), notes)
    above = [line for line in lines if id(line) not in beside and line.y < top]
    below = [line for line in lines if id(line) not in beside and line.y >= top]
    step = min(line.left for line in gutter.right) - min(line.left for line in gutter.left)
    pieces = (above, shift), (gutter.left, shift), (gutter.right, shift + step), (below, shift)
    return [paragraph for piece, moved in pieces for paragraph in in_reading_order(piece, moved, cuts - 1)]


def _weight(gutter: _Gutter) -> tuple[bool, int]:
    return not gutter.is_margin, len(gutter.left) + len(gutter.right)


def _gutters(lines: list[Line]) -> Iterator[_Gutter]:
    if len(lines) < 3:
        return
    leftmost_end = min(line.right for line in lines)
    edges = Counter(round(line.left) for line in lines if line.left > leftmost_end and not line.is_cell)
    rows = rows_of(lines)
    for edge, _ in edges.most_common(12):
        for whole in _bands(rows, edge - 2):
            # A margin of side headings may have vertical gaps of any size, but a wide gap ends a set of columns.
            cuts = [n for n in range(1, len(whole)) if whole[n][0].y - whole[n - 1][0].y > 3.2 * whole[n - 1][0].size]
            for first, last in dict.fromkeys([(0, len(whole)), *pairwise([0, *cuts, len(whole)])]):
                band = _without_table_ends(whole[first:last])
                left = [line for line in band if line.left < edge - 2]
                right = [line for line in band if line.left >= edge - 2]
                gutter = _as_gutter(left, right) if left and right else None
                gaps = [whole[cut][0].y for cut in cuts if first < cut < last]
                if gutter and (gutter.is_margin or not gaps or _runs_on(gutter, gaps[0])):
                    yield gutter


def _runs_on(gutter: _Gutter, gap: float) -> bool:
    """Whether the left column goes on below a gap, to end in the sentence that the right one finishes."""
    first = gutter.right[0]
    return gutter.right[-1].y < gap and first.text[0].islower() and not first.markers and gutter.left[-1].is_prose


def _bands(rows: list[list[Line]], x: float) -> Iterator[list[list[Line]]]:
    """Stretches of the page in which no line crosses `x`."""
    band: list[list[Line]] = []
    for row in rows:
        crosses = any(line.left < x < line.right + 0.4 * line.size for line in row) or (
            row[0].is_cell and row[-1].is_cell and row[0].left < x < row[-1].right
        )
        if band and crosses:
            yield band
            band = []
        if not crosses:
            band.append(row)
    yield band


def _without_table_ends(band: list[list[Line]]) -> list[Line]:
    """A table just above or below two columns may leave the same gutter free."""
    figures = [n for n, row in enumerate(band) if len(row) > 1 and row[-1].is_figure and row[-1].text[-1] not in ".,"]
    gaps = [n for n in range(1, len(band)) if band[n][0].y - band[n - 1][0].y > 1.8 * band[n][0].size]
    first = next((gap for gap in gaps if gap < 6 and gap - 1 in figures), 0)
    last = next((gap for gap in gaps if gap >= len(band) - 4 and figures and figures[-1] >= gap), len(band))
    rows = band if len(figures) > len(band) / 4 else band[first:last]
    return sorted((line for row in rows for line in row), key=lambda line: line.y)


def _as_gutter(left: list[Line], right: list[Line]) -> _Gutter | None:
    if left[0].y > right[-1].y + right[-1].size or right[0].y > left[-1].y + left[-1].size:
        return None  # one above the other
    if _is_text(left) and (_opens_columns(right, _width(left)) or _ends_column(left, right)):
        return _Gutter(left, right, is_margin=False)
    narrow, wide = sorted((left, right), key=_width)
    if not _is_text(wide):
        return None
    if _width(narrow) > 0.6 * _width(wide) and _is_text(narrow) and len(wide) + len(narrow) > 3:
        return _Gutter(_without_next_heading(left, right[-1].y), right, is_margin=False)
    has_figures = any(line.is_figure or line.is_cell for line in narrow)
    is_one_column = all(len(row) == 1 for row in rows_of(narrow))
    is_note = (narrow is left and not all(line.text.islower() for line in narrow)) or (
        len(narrow) > 3 and sum(line.text[0].islower() for line in narrow) > len(narrow) / 2
    )
    has_figures |= narrow is left and sum(len(row) > 1 for row in rows_of(wide)) > max(1, len(narrow) / 4)
    is_margin = is_note and is_one_column and not has_figures and _width(wide) > 20 * wide[0].size
    return _Gutter(left, right, is_margin=True) if is_margin else None


def _opens_columns(lines: list[Line], width: float) -> bool:
    """Whether these lines are two or more columns, the first of text about this wide."""
    edge = min(line.left for line in lines) + 0.9 * width
    first, others = [line for line in lines if line.left < edge], [line for line in lines if line.left >= edge]
    if len(first) < 3 or not others or max(line.right for line in first) > min(line.left for line in others):
        return False
    return 0.8 * width < _width(first) < 1.25 * width and _is_text(first) and not any(each.is_figure for each in others)


def _ends_column(left: list[Line], right: list[Line]) -> bool:
    """Whether a line or two at the top finish the sentence that the left column breaks off."""
    is_rest = right[0].text[0].islower() and is_closed(right[-1].text) and not is_closed(left[-1].text)
    return is_rest and len(right) < 3 <= len(left) and abs(left[0].y - right[0].y) < 2 and left[-1].is_prose


def _is_text(lines: list[Line]) -> bool:
    width = _width(lines)
    full = [line for line in lines if line.is_prose and line.width > 0.62 * width]
    characters = sum(len(line.text) for line in lines if not line.is_cell)
    return bool(full) and width > 11 * full[0].size and sum(len(line.text) for line in full) > 0.45 * characters


def _without_next_heading(left: list[Line], end: float) -> list[Line]:
    """Drops one or two short lines from the bottom of the left column if they are the heading of the next block."""
    for n, (line, following) in enumerate(pairwise(left), 1):
        is_set_off = following.words[-1].style != line.words[-1].style or (
            following.y - line.y > 1.6 * line.size and not following.is_prose
        )
        if following.y > end + line.size and len(left) - n <= 2 and is_set_off and not following.text[0].islower():
            return left[:n]
    return left


def _width(lines: list[Line]) -> float:
    return max(line.right for line in lines) - min(line.left for line in lines)


def _interleaved(text: list[Paragraph], notes: list[Paragraph]) -> list[Paragraph]:
    result = list(text)
    for note in notes:
        top = note.lines[0].y - note.lines[0].size
        result.insert(
            next((n for n, each in enumerate(result) if each.lines[0].y > top and not each.is_aside), len(result)), note
        )
    return result
