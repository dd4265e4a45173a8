"""Files of factor returns as Ken French lays them out: notes, a header, then a date and percentages on each line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from finlake.errors import BadInput
from finlake.udfs.drift.groups import Ints
from finlake.udfs.files import WORKBOOK_STARTS, Content
from finlake.udfs.tabular.cells import is_gap, plain
from finlake.udfs.tabular.dates import date_order, read_date
from finlake.udfs.tabular.delimited import SEPARATORS, cells_of
from finlake.udfs.tabular.numbers import marks_of, read_number
from finlake.udfs.tabular.rows import workbook_cells
from finlake.udfs.volatility.realised import Floats
from finlake.udfs.volatility.sessions import Sessions

MOST_BYTES = 20 << 20
"""A century of days with five factors has 2 MB."""

_MISSING = (-99.99, -999)
_MONTH = re.compile(r"(\d{4})[-/.M]?(0[1-9]|1[0-2])(?:\.0)?")
_DATE = re.compile(r"\d{6}|\d{4}M\d\d|\d+[-/. ]\w[-\w/.:+ ]*|\d{8}|\d\d?[A-Za-z]{3}\d+")
_LARGEST_FRACTION = 0.25
"""No factor in percent stays below this for long."""

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Factors:
    names: tuple[str, ...]
    dates: Any
    """NumPy's days, or its months."""
    returns: Floats
    """A row for each date, in which 0.01 is 1%."""

    @property
    def is_monthly(self) -> bool:
        return bool(self.dates.dtype == "datetime64[M]")

    def between(self, sessions: Sessions, starts: Ints, ends: Ints) -> Floats:
        """The returns from each start's close to its end's. NaN if the file lacks the month, or one of the days."""
        days = sessions.days[ends] if self.is_monthly else sessions.days
        wanted = days.astype(self.dates.dtype)
        rows = self.dates.searchsorted(wanted).clip(max=len(self.dates) - 1)
        found = np.where((self.dates[rows] == wanted)[:, None], self.returns[rows], np.nan)
        if self.is_monthly:
            return found
        return np.array([(1 + found[a + 1 : b + 1]).prod(axis=0) - 1 for a, b in zip(starts, ends, strict=True)])


def read_factors(data: bytes) -> Factors:
    """The first table of the file, without the risk-free rate: a spread needs no money, and so earns none."""
    if len(data) > MOST_BYTES:
        raise BadInput(f"it has more than {MOST_BYTES >> 20} MiB, which no file of factors has")
    tables = (_first_table(lines) for lines in _readings(data))
    header, rows = max(tables, key=lambda table: len(table[1]))
    if not rows:
        raise BadInput(
            "it has no header such as `,Mkt-RF,SMB,HML,RF` above lines such as `202401,0.70,-5.74,-2.38,0.47`"
        )
    for number, cells in rows:
        if len(cells) > len(header) + 1:
            raise BadInput(f"line {number} has more cells than the header; is the comma a decimal mark too?")
    kept = [n for n, name in enumerate(header, 1) if name.lower() != "rf"]
    if not kept:
        raise BadInput("it has the risk-free rate alone, and no factor")
    marks = frozenset(".,").intersection(*filter(None, (marks_of(each) for _, cells in rows for each in cells[1:])))
    returns = np.array([[_number(line, n, "," if marks == {","} else ".") for n in kept] for line in rows])
    is_marked = any("%" in each for _, cells in rows for each in cells)
    if not is_marked and len(rows) >= 12 and not (np.abs(returns) > _LARGEST_FRACTION).any():
        raise BadInput("its returns look like fractions; give them in percent, as Ken French does")
    dates = _dates(rows)
    order = np.argsort(dates, kind="stable")
    if len(repeated := dates[order][1:][np.diff(dates[order]).astype(int) == 0]):
        raise BadInput(f"it has {repeated[0]} twice")
    if dates.dtype == "datetime64[D]" and len(dates) > 5 and np.median(np.diff(dates[order]).astype(int)) > 4:
        raise BadInput("it has weeks; give the file of days, which serves every period")
    return Factors(tuple(header[n - 1] for n in kept), dates[order], returns[order] / (1 if is_marked else 100))


def _readings(data: bytes) -> Iterator[list[list[str]]]:
    """The cells of each sheet, or of the text under each separator. Ken French's TXT files have spaces."""
    if data.startswith(WORKBOOK_STARTS):
        yield from ([[plain(each) or "" for each in row] for row in grid] for grid in workbook_cells(data).values())
        return
    lines = list(Content(data).lines())
    yield from ([cells_of(line, separator) for line in lines] for separator in SEPARATORS)
    yield [line.split() for line in lines]


def _first_table(lines: Sequence[list[str]]) -> tuple[list[str], list[Line]]:
    """The factors' names and the lines below them, up to the next text. That is where the yearly returns begin."""
    filled = [(number, cells) for number, line in enumerate(lines, 1) if (cells := _trimmed(line))]
    first = next((n for n, (_, cells) in enumerate(filled) if _is_row(cells)), 0)
    named = [(number, cells) for number, cells in filled[:first] if re.search("[A-Za-z]", cells[-1])]
    if not named:
        return [], []
    (header_line, header), rows = named[-1], []
    for number, cells in filled[first:]:
        if cells[0][:1].isdigit() and not re.fullmatch(r"\d{4}", cells[0]):
            rows.append((number, cells))
        elif cells != header:
            break
    is_indented = _indent(lines[header_line - 1]) > _indent(lines[filled[first][0] - 1])
    return (header if is_indented or len(header) < len(filled[first][1]) else header[1:]), rows


def _indent(line: list[str]) -> int:
    return next((n for n, each in enumerate(line) if each.strip()), len(line))


def _trimmed(line: list[str]) -> list[str]:
    return [each.strip() for each in line[_indent(line) : len(line) - _indent(line[::-1])]]


def _is_row(cells: list[str]) -> bool:
    is_date = len(cells[0]) < 30 and cells[0][0].isdigit() and _DATE.fullmatch(cells[0])
    return bool(is_date) and any(each and (marks_of(each) or is_gap(each)) for each in cells[1:])


def _number(line: Line, place: int, mark: Any) -> float:
    number, cells = line
    if place >= len(cells) or not cells[place] or is_gap(cells[place]):
        return np.nan
    try:
        value = read_number(cells[place], mark)
    except BadInput as error:
        raise BadInput(f"line {number}: {error}") from error
    return np.nan if value in _MISSING else value


def _dates(rows: list[Line]) -> Any:
    """Months, if the file writes no days or has one date in each month."""
    order, days = date_order(cells[0] for _, cells in rows), []
    for number, (written, *_) in rows:
        try:
            month = _MONTH.fullmatch(written)
            days.append(date(int(month[1]), int(month[2]), 1) if month else read_date(written, order)[0])
        except (BadInput, ValueError) as error:
            raise BadInput(
                f"line {number}: {written[:30]!r} is no clear date; begin with 202401 or 20240131"
            ) from error
    dates = np.array(days, "datetime64[D]")
    months = dates.astype("datetime64[M]")
    return months if len(np.unique(months)) == len(np.unique(dates)) else dates
