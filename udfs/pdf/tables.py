"""Tables: drawn as a grid, or only set in rows of cells."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from finlake.udfs.pdf.lines import Line
from finlake.udfs.pdf.pages import Box
from finlake.udfs.text.lines import is_closed

_MAX_RULE_POINTS = 3
_ROW_LENGTH = 700
"""A grid whose average row has more characters than this is a frame around prose, not a table."""


def mark_grids(lines: list[Line], shapes: list[Box]) -> None:
    """Marks as cells the lines in a grid: three or more rules across, and one down between texts."""
    across = [box for box in shapes if box.bottom - box.top < _MAX_RULE_POINTS < box.right - box.left]
    down = [box for box in shapes if box.right - box.left < _MAX_RULE_POINTS < box.bottom - box.top]
    for frame in _touching(across + down) if down and len(across) >= 3 else ():
        rules = {round(box.top / 4) for box in across if _meets(box, frame)}
        inside = [line for line in lines if _meets(Box(line.left + 4, line.y - 4, line.right - 4, line.y - 4), frame)]
        is_parted = any(
            _meets(box, frame)
            and any(line.right < box.right for line in inside)
            and any(line.left > box.left for line in inside)
            for box in down
        )
        if len(rules) >= 3 and is_parted and sum(len(line.text) for line in inside) < _ROW_LENGTH * (len(rules) - 1):
            for line in inside:
                line.is_cell = True


def table_runs(rows: list[list[Line]], left: float, right: float) -> Iterator[tuple[bool, list[list[Line]]]]:
    """The rows in runs, each with whether it is a table. A cell's wrapped lines and sub-headings join their table."""
    is_table = [_is_row_of_cells(row) for row in rows]
    cores = [n for n, flag in enumerate(is_table) if flag]
    for first, last in zip(cores, [*cores[1:], len(rows)], strict=False):
        between = rows[first + 1 : last]
        inner = min((cell.left for row in rows[first : last + 1 : last - first] for cell in row[1:]), default=right)
        fit = (row[0].left > inner - 3 or _fits_a_cell(row, right - left) for row in between)
        if last < len(rows) and len(between) <= 10 and all(fit):
            is_table[first:last] = [True] * (last - first)
            continue
        for n in range(first + 1, last):  # the last row's wrapped cells
            line, is_tight = rows[n][0], rows[n][0].y - rows[n - 1][0].y < 1.45 * rows[n][0].size
            is_under = any(cell.left - 3 < line.left < cell.right for cell in rows[first][1:])
            if not (is_tight and (is_under or len(rows[n]) > 1)):
                break
            is_table[n] = True
    for first in cores:  # headings over the columns, and sub-headings
        for n in range(first - 1, -1, -1):
            line, is_tight = rows[n][0], rows[n + 1][0].y - rows[n][0].y < 2.2 * rows[n][0].size
            if is_table[n] or not is_tight or line.left < left + 0.25 * (right - left):
                break
            if line.is_prose and (is_closed(line.text) or line.width > 0.5 * (right - left)):
                break
            is_table[n] = True
    for flag, run in groupby(zip(is_table, rows, strict=True), key=lambda pair: pair[0]):
        yield flag, [row for _, row in run]


def _is_row_of_cells(row: list[Line]) -> bool:
    if len(row) == 1 or row[0].is_cell:
        return row[0].is_cell
    widest = max(following.left - line.right for line, following in pairwise(row))
    if row[-1].is_figure and not row[-1].text.endswith((".", ",")):
        return widest > 1.5 * row[0].size
    is_stretched = row[0].width > 0.7 * (row[-1].right - row[0].left) and len(row[-1].text) < 4  # after a long link
    return widest > 2 * row[0].size and (len(row) > 2 or (len(row[-1].words) < 6 and not is_stretched))


def _fits_a_cell(row: list[Line], width: float) -> bool:
    line = row[0]
    is_lead_in = line.is_prose and is_closed(line.text) and line.text[0].isupper() and line.width > 0.4 * width
    return len(row) > 1 or (line.width < 0.62 * width and not is_lead_in)


def _touching(boxes: list[Box]) -> list[Box]:
    frames: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.top):
        for frame in [frame for frame in frames[-30:] if _meets(frame, box)]:
            frames.remove(frame)
            box = Box(min(box.left, frame.left), frame.top, max(box.right, frame.right), max(box.bottom, frame.bottom))
        frames.append(box)
    return [frame for frame in frames if frame.bottom - frame.top > 15]


def _meets(one: Box, other: Box) -> bool:
    return (
        one.left - 2 < other.right
        and other.left - 2 < one.right
        and one.top - 2 < other.bottom
        and other.top - 2 < one.bottom
    )
