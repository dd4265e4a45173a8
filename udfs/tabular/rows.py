"""CSV, JSON Lines and Parquet as rows with plain column names."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from finlake.errors import BadInput
from finlake.udfs.files import MAX_BYTES, decode

_SEPARATORS = ",;\t|"
_TITLE_LINES = 20


@dataclass(frozen=True)
class Row:
    place: str
    """Where a person finds it: `line 7` or `row 7`."""
    values: dict[str, Any]
    """Without the empty ones."""
    fault: str | None = None


def read_rows(data: bytes, needs: Collection[str]) -> list[Row]:
    """The rows of a table that has one of the columns in `needs`. The format is told from the content."""
    if data.startswith(b"PAR1"):
        rows = list(_parquet(data))
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput("this is a spreadsheet; save it as CSV")
    else:
        text = decode(data)
        rows = list(_json(text) if re.match(r"\s*(?:\[\s*)?\{", text) else _delimited(text, needs))
    rows = [row for row in rows if row.values or row.fault]
    if not rows:
        raise BadInput("the table has no rows")
    names = {name for row in rows for name in row.values}
    if names and names.isdisjoint(needs):
        raise BadInput(f"no row has a value in {_either(needs)}; the columns are {', '.join(sorted(names))[:300]}")
    return rows


@lru_cache(maxsize=4096)
def column_name(heading: str) -> str:
    """`Filing Date`, `filing-date` and `filingDate` are all `filing_date`."""
    return re.sub(r"[\s\"'.:*-]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", heading).lower()).strip("_")


def _row(place: str, pairs: list[tuple[str, Any]]) -> Row:
    values: dict[str, Any] = {}
    for heading, value in pairs:
        name = column_name(heading)
        if name and not _is_empty(value) and values.setdefault(name, value) != value:
            return Row(place, {}, f"the column `{name}` appears twice, with different values; rename one")
    return Row(place, values)


def _is_empty(value: object) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def _either(names: Collection[str]) -> str:
    return " or ".join(f"`{name}`" for name in names)


def _parquet(data: bytes) -> Iterator[Row]:
    try:
        records = pq.ParquetFile(pa.BufferReader(data)).read().to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise BadInput(f"the Parquet file is damaged or cut short ({error})") from error
    for number, record in enumerate(records, 1):
        yield _row(f"row {number}", [pair for pair in record.items() if not pair[0].startswith("__index")])


def _json(text: str) -> Iterator[Row]:
    try:
        whole = json.loads(text)
    except json.JSONDecodeError:
        # Not splitlines(): JSON strings may hold U+2028 and other separators as they are.
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            try:
                yield _record(f"line {number}", json.loads(line.strip() or "{}"))
            except json.JSONDecodeError as error:
                yield Row(f"line {number}", {}, f"this is not JSON ({error.msg}); write one object a line")
    else:
        for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield _record(f"row {number}", record)


def _record(place: str, record: object) -> Row:
    return (
        _row(place, list(record.items())) if isinstance(record, dict) else Row(place, {}, "this is not a JSON object")
    )


def _delimited(text: str, needs: Collection[str]) -> list[Row]:
    csv.field_size_limit(MAX_BYTES)
    stream = io.StringIO(text, newline="")
    above, separator, header = _find_header(stream, needs)
    reader = csv.reader(
        stream, delimiter=separator, strict=True, skipinitialspace=separator != "\t" and header[-1][:1] == " "
    )
    rows: list[Row] = []
    line, short = above + 1, 0
    try:
        for cells in reader:
            if 0 < short < len(header) and 1 < len(cells) == len(header) - short + 1:
                # Two short rows add up to one, so a line break has cut a cell in two.
                fault = "it is half of a row; put text that holds a line break in double quotes"
                rows[-1:] = [Row(rows[-1].place, {}, fault), Row(f"line {line}", {}, fault)]
            elif any(cell.strip() for cell in cells[len(header) :]):
                fault = f"it has more cells than the header; put text that holds {separator!r} in double quotes"
                rows.append(Row(f"line {line}", {}, fault))
            elif cells != header:  # files joined end to end repeat it
                rows.append(_row(f"line {line}", list(zip(header, cells, strict=False))))
            short = len(cells) if "".join(cells).strip() else 0
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"line {line}: a double quote is left open or not doubled inside a cell ({error})") from error
    return rows


def _find_header(stream: io.StringIO, needs: Collection[str]) -> tuple[int, str, list[str]]:
    """The first line that names a needed column, under any separator: a title may stand above it."""
    for number in range(1, _TITLE_LINES + 1):
        line = stream.readline().rstrip("\r\n")
        splits = [(separator, next(csv.reader([line], delimiter=separator), [])) for separator in _SEPARATORS]
        for separator, cells in sorted(splits, key=lambda split: -len(split[1])):
            if any(column_name(cell) in needs for cell in cells):
                return number, separator, cells
    raise BadInput(f"no header with a column {_either(needs)} was found in the first {_TITLE_LINES} lines")
