"""A file of terms as users save it: one a line, one line with commas, or a table with a column `term`."""

import csv
import re
from collections.abc import Iterator

from finlake.errors import BadInput
from finlake.udfs.files import WORKBOOK_STARTS, decode
from finlake.udfs.tabular.cells import plain
from finlake.udfs.tabular.rows import workbook_cells
from finlake.udfs.tabular.word_cells import refuse_too_many

_HEADING = re.compile(r"(?:search[ _])?(?:term|word|key[ _]?word|phrase|bigram|n-?gram|synonym)s?", re.I)
_NOTE = re.compile(r"#+(?:\s|$)|sep=.$")
"""A comment, or the line by which Excel names the separator. "#MeToo" is a term."""


def read_terms(data: bytes) -> list[str]:
    if data.startswith(WORKBOOK_STARTS):
        sheets = [grid for grid in workbook_cells(data).values() if grid]
        if len(sheets) > 1:
            raise BadInput("it has several sheets; save the one with the terms as a file of its own")
        grid = [[plain(cell) or "" for cell in row] for sheet in sheets for row in sheet]
    else:
        grid = _cells(decode(data))
    refuse_too_many(grid)
    rows = [(number, cells) for number, row in enumerate(grid, 1) if any(cells := [each.strip() for each in row])]
    return list(filter(None, _terms([(number, cells) for number, cells in rows if not _NOTE.match(cells[0])])))


def _cells(text: str) -> list[list[str]]:
    lines = ["" if _NOTE.match(line.strip()) else line for line in text.splitlines()]
    first = next(filter(None, map(str.strip, lines)), "")
    separator = max(",;\t", key=first.count)
    try:
        return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
    except csv.Error as error:
        raise BadInput(f"it is no list with a term on each line ({error})") from error


def _terms(rows: list[tuple[int, list[str]]]) -> Iterator[str]:
    first = rows[0][1] if rows else []
    column = next((place for place, cell in enumerate(first) if _HEADING.fullmatch(cell)), None)
    if len(rows) == 1 and len(first) > 1:
        yield from first
        return
    for number, cells in rows if column is None else rows[1:]:
        filled = list(filter(None, cells))
        if len(filled) > (1 if column is None else len(first)):
            raise BadInput(
                f"line {number} has {len(filled)} cells. Put one term on each line, in quotes if it holds a comma, "
                "or write `term` above the column of terms, in the first line"
            )
        yield from filled if column is None else cells[column : column + 1]
