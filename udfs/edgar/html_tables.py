"""An HTML table as blocks. Filers use tables for bullets, headings, footnotes and whole pages too: those stay prose."""

import re

from finlake.udfs.edgar.blocks import EMPHASIS, Block
from finlake.udfs.text.lines import MARKER

Cell = list[Block]

_LABEL = re.compile(rf"{MARKER}|\S|(?:item|part|note)s?\s*[\dIV]+\s?\(?[A-C]?\)?[.:]?", re.I)
_WORD = re.compile("[A-Za-z]{2}")
_GLUED = re.compile(r"\t(?:(?<=[$€£(]\t)|(?=[)%]+(?:\t|$)))")


def table_blocks(rows: list[list[Cell]]) -> list[Block]:
    if len(rows) <= 3:
        blocks = [block for row in rows for cell in row for block in cell]
        if any(block.table_rows for block in blocks):
            return blocks
    prose = [_as_prose(row) for row in rows]
    has_data = None in prose
    result: list[Block] = []
    for row, paragraphs in zip(rows, prose, strict=True):
        if paragraphs and (not has_data or any(len(block.text) > 200 for block in paragraphs)):
            result += paragraphs
        else:
            result.append(Block(_row_text(row), len(rows), _marks(row[0][0], row[-1][0])))
    return result


def _row_text(row: list[Cell]) -> str:
    """Currency signs, closing brackets and percent signs have cells of their own; they rejoin their number."""
    cells = [cell[0].text if len(cell) == 1 else " ".join([block.text for block in cell if block.text]) for cell in row]
    return _GLUED.sub("", "\t".join(filter(None, cells)))


def _marks(first: Block, last: Block) -> int:
    return (first.marks | last.marks) & ~EMPHASIS | (first.marks & last.marks)


def _as_prose(row: list[Cell]) -> list[Block] | None:
    if len(row) == 1:
        return row[0]
    *labels, last = row
    if _WORD.search(last[0].text) and all(len(cell) == 1 and _LABEL.fullmatch(cell[0].text) for cell in labels):
        return [Block(" ".join(cell[0].text for cell in row), 0, _marks(row[0][0], last[0])), *last[1:]]
    if len(row) == 2 and len(row[0][0].text) < 80 and len(last[0].text) > 200 and last[-1].text.endswith("."):
        return [*row[0], *last]  # a side heading, and its paragraphs
    if len(row) <= 3 and all(sum(len(block.text) for block in cell) > 1000 for cell in row):  # columns of a page
        return [block for cell in row for block in cell]
    return None
