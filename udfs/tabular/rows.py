"""CSV, Excel, JSON and Parquet as rows with plain column names."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from finlake.errors import BadInput
from finlake.udfs.files import JSON_START, MAX_BYTES, WORKBOOK_STARTS, decode
from finlake.udfs.tabular.sizes import refuse_swollen_parquet, refuse_swollen_workbook

SUFFIXES = frozenset([".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods"])

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 20
_FULL_ROWS = 3
"""If at least this many rows are complete and only the last one is short, the file was probably truncated."""


class Row(NamedTuple):
    place: str
    """The row's location for error messages, such as `line 7` or `row 7`."""
    values: dict[str, Any]
    """The non-empty cells, by column name."""
    fault: str | None = None


@dataclass(frozen=True)
class Sheet:
    """A table that can be gone through more than once without being held as rows."""

    read: Callable[[], Iterable[Row]]
    separator: str | None = None
    name: str | None = None
    """The sheet's name, set only if the workbook has several tables."""

    def __iter__(self) -> Iterator[Row]:
        return (row for row in self.read() if row.values or row.fault)


def open_sheets(data: bytes, needs: Collection[str], least: int = 1) -> list[Sheet]:
    """Detects the format from the content. The header is the first line with `least` of the columns in `needs`."""
    if data.startswith(b"PAR1"):
        return [Sheet(partial(_parquet, data))]
    if data.startswith(WORKBOOK_STARTS):
        return list(_workbook(data, needs, least))
    text = decode(data)
    if JSON_START.match(text):
        return [Sheet(partial(_json, text))]
    csv.field_size_limit(MAX_BYTES)
    top = [line.rstrip("\r\n") for line in islice(_lines(text), _HEADER_SEARCH_LINES)]
    for number, line in enumerate(top, 1):
        for separator, cells in _splits(line):
            if _is_header(cells, needs, least):
                return [Sheet(partial(_delimited, text, number, separator, cells), separator)]
    raise _no_header(needs, (_splits(line)[0][1] for line in top))


def read_rows(data: bytes, needs: Collection[str]) -> list[Row]:
    """The rows of a table that has one of the columns in `needs`."""
    rows = list(chain(*open_sheets(data, needs)))
    if not rows:
        raise BadInput("the table has no rows")
    names = {name for row in rows for name in row.values}
    if names and names.isdisjoint(needs):
        raise BadInput(f"no row has a value in {_either(needs)}; the columns are {', '.join(sorted(names))[:300]}")
    return rows


def numbered_columns(data: bytes, separator: str) -> Iterator[Row]:
    """Every line of a CSV file whose header spans several lines, with the columns named "0", "1" and so on."""
    text = decode(data)
    return _delimited(text, 0, separator, [str(n) for n in range(next(_lines(text), "").count(separator) + 1)])


def is_table(data: bytes, needs: Collection[str]) -> bool:
    """Whether a file whose name does not tell is a table, and not running text."""
    opening = decode(data[:4096]).lstrip()
    cells = _splits(re.split(r"[\r\n]", opening)[0])[0][1]
    has_header = len(cells) > 1 and _is_header(cells, needs, 1)
    return data.startswith(b"PAR1") or bool(JSON_START.match(opening)) or has_header


@lru_cache(maxsize=4096)
def column_name(heading: str) -> str:
    """`Filing Date`, `filing-date` and `filingDate` are all `filing_date`."""
    return re.sub(r"[\s\"'.:*<>-]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", heading).lower()).strip("_")


def row_of(place: str, pairs: Iterable[tuple[str, Any]]) -> Row:
    values: dict[str, Any] = {}
    for heading, value in pairs:
        name = column_name(heading)
        if name and not _is_empty(value) and values.setdefault(name, value) != value:
            return Row(place, {}, f"the column `{name}` appears twice, with different values; rename one")
    return Row(place, values)


def _is_empty(value: object) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def _either(names: Collection[str]) -> str:
    return " or ".join(f"`{name}`" for name in islice(names, 4))


def _is_header(cells: Sequence[object], needs: Collection[str], least: int) -> bool:
    return sum(name in needs for name in {column_name(str(cell)[:200]) for cell in cells}) >= least


def _no_header(needs: Collection[str], top: Iterable[Sequence[object]]) -> BadInput:
    widest = ", ".join(str(cell) for cell in max(top, key=lambda cells: sum(cell != "" for cell in cells), default=[]))
    return BadInput(
        f"no header with a column {_either(needs)} was found in the first {_HEADER_SEARCH_LINES} lines, "
        f"of which the widest is {widest[:200]!r}"
    )


def _parquet(data: bytes) -> Iterator[Row]:
    number = 0
    try:
        refuse_swollen_parquet(data)
        for batch in pq.ParquetFile(pa.BufferReader(data)).iter_batches(4096):
            # Through text, a single-precision 40.11 stays 40.11 and does not become 40.11000061.
            columns = [each.cast("string").cast("double") if each.type == pa.float32() else each for each in batch]
            names = [re.sub(r"^__index.*", "", name) for name in batch.schema.names]
            for cells in zip(*(column.to_pylist() for column in columns), strict=True):
                number += 1
                yield row_of(f"row {number}", zip(names, cells, strict=True))
    except (pa.ArrowException, OSError) as error:
        raise BadInput(f"the Parquet file is damaged or cut short ({error})") from error


def _workbook(data: bytes, needs: Collection[str], least: int) -> Iterator[Sheet]:
    """Every sheet that has the columns. Others hold notes and charts."""
    refuse_swollen_workbook(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except CalamineError as error:
        raise BadInput(f"this is not a spreadsheet, or it is damaged or locked ({error})") from error
    headers = {
        name: next((n for n, cells in enumerate(grid[:_HEADER_SEARCH_LINES], 1) if _is_header(cells, needs, least)), 0)
        for name, grid in grids.items()
    }
    if not any(headers.values()):
        raise _no_header(needs, (cells for grid in grids.values() for cells in grid[:_HEADER_SEARCH_LINES]))
    tables = {name: above for name, above in headers.items() if above}
    for name, above in tables.items():
        header, place = grids[name][above - 1], f"sheet {name}, " * (len(grids) > 1)
        rows = [
            row_of(f"{place}row {number}", zip(map(str, header), cells, strict=True))
            for number, cells in enumerate(grids[name][above:], above + 1)
            if cells != header
        ]
        yield Sheet(rows.__iter__, name=name if len(tables) > 1 else None)


def _json(text: str) -> Iterator[Row]:
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as failure:
        if not re.search(r"^\{.*\}\s*$|\}\r\{", text, re.M):  # no line is a whole object
            raise BadInput(f"the JSON is damaged or cut short ({failure})") from failure
        for number, line in enumerate(_lines(text), 1):
            try:
                yield _record(f"line {number}", json.loads(line.strip() or "{}"))
            except json.JSONDecodeError as error:
                yield Row(f"line {number}", {}, f"this is not JSON ({error.msg}); write one object a line")
    else:
        for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield _record(f"row {number}", record)


def _record(place: str, record: object) -> Row:
    return row_of(place, record.items()) if isinstance(record, dict) else Row(place, {}, "this is not a JSON object")


def _lines(text: str) -> Iterator[str]:
    """Not splitlines(): a cell may hold U+2028 and other separators as they are."""
    return (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def _splits(line: str) -> list[tuple[str, list[str]]]:
    """The line's cells under each separator, those with the most first."""
    splits = [(separator, next(csv.reader([line], delimiter=separator), [])) for separator in _SEPARATORS]
    return sorted(splits, key=lambda split: -len(split[1]))


def _delimited(text: str, above: int, separator: str, header: list[str]) -> Iterator[Row]:
    is_padded = separator != "\t" and header[-1][:1] == " "
    reader = csv.reader(islice(_lines(text), above, None), delimiter=separator, strict=True, skipinitialspace=is_padded)
    line, short, widths = above + 1, 0, Counter[int]()
    previous = Row("", {})
    try:
        for cells in reader:
            row = Row(f"line {line}", {})
            if 0 < short < len(header) and 1 < len(cells) == len(header) - short + 1:
                # Two short rows add up to one, so a line break has cut a cell in two.
                fault = "it has too few cells; if a cell holds a line break, put the cell in double quotes"
                previous, row = Row(previous.place, {}, fault), Row(row.place, {}, fault)
            elif len(cells) > len(header) and "".join(cells[len(header) :]).strip():
                fault = f"it has more cells than the header; put text that holds {separator!r} in double quotes"
                row = Row(row.place, {}, fault)
            elif cells != header:  # files joined end to end repeat it
                row = row_of(row.place, zip(header, cells, strict=False))
            yield previous
            previous, short = row, len(cells) if "".join(cells).strip() else 0
            line = above + reader.line_num + 1
            widths[short] += 1
    except csv.Error as error:
        raise BadInput(f"line {line}: a double quote is left open or not doubled inside a cell ({error})") from error
    is_only_short_row = 0 < short < len(header) and widths[len(header)] == widths.total() - widths[0] - 1 >= _FULL_ROWS
    if is_only_short_row and len(header) > 2 and not text.endswith(("\n", "\r")):
        previous = Row(previous.place, {}, "it has too few cells and no line break, so the file seems to be cut off")
    yield previous
