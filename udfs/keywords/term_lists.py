"""A file of terms as users save it: one a line, one line with commas, or a table with a column `term`."""

import csv
import re
from collections.abc import Iterator
from itertools import repeat

from finlake.errors import BadInput
from finlake.udfs.files import WORKBOOK_STARTS, decode
from finlake.udfs.tabular.cells import plain
from finlake.udfs.tabular.rows import workbook_cells
from finlake.udfs.tabular.word_cells import refuse_too_many

_HEADING = re.compile(r"(?:search[ _])?(?:term|word|key[ _]?word|phrase|bigram|n-?gram|synonym)s?", re.I)
_NOTE = re.compile(r"#+(?:\s|$)|sep=.$")
"""A comment, or the line by which Excel names the separator. "#MeToo" is a term."""
_TITLE_LINES = 10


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
    lines = ["" if _NOTE.match(line) else line for line in map(str.strip, text.splitlines(), repeat(" "))]
    lines = [re.split(r"\s#+\s", line)[0].rstrip(" ") for line in lines]  # a comment after a term
    separator = max(",;\t", key=lambda sign: sum(sign in line for line in lines))
    try:
        return list(
            csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
        )
    except csv.Error as error:
        raise BadInput(f"it needs a term on each line, with any quotes around whole terms ({error})") from error


def _terms(rows: list[tuple[int, list[str]]]) -> Iterator[str]:
    # Below a title, only a header of several columns is sure to be one: "word" may also be a term.
    headers = (place for place, (_, cells) in enumerate(rows[:-1][:_TITLE_LINES]) if _is_header_of_table(cells))
    rows = rows[next(headers, 0) :]
    first = rows[0][1] if rows else []
    column = next((place for place, cell in enumerate(first) if _HEADING.fullmatch(cell)), None)
    if len(rows) == 1 and column != 0:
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


def _is_header_of_table(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(map(_HEADING.fullmatch, cells))
