"""Results on standard output."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any, Literal

from finlake.export.spreadsheets import as_text
from finlake.runtime.progress import log, printable

Format = Literal["table", "csv", "jsonl"]

_MAX_TABLE_ROWS = 10_000
_MAX_CELL_CHARACTERS = 120


def write(columns: Sequence[str], rows: Iterable[Sequence[Any]], form: Format = "table") -> None:
    if form == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(map(_csv_cell, row) for row in rows)
    elif form == "jsonl":
        names = [f"{name}_{n}" if name in columns[:n] else name for n, name in enumerate(columns)]
        for row in rows:
            print(_json(dict(zip(names, row, strict=True))))
    elif columns:
        _write_table(columns, list(islice(rows, _MAX_TABLE_ROWS + 1)))


def _write_table(columns: Sequence[str], rows: list[Sequence[Any]]) -> None:
    cells = [[_table_cell(value) for value in row] for row in [columns, *rows[:_MAX_TABLE_ROWS]]]
    widths = [max(len(row[n]) for row in cells) for n in range(len(columns))]
    numeric = [any(isinstance(row[n], int | float | Decimal) for row in rows) for n in range(len(columns))]
    for row in [cells[0], ["-" * width for width in widths], *cells[1:]]:
        padded = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        )
        print("  ".join(padded).rstrip())
    if len(rows) > _MAX_TABLE_ROWS:
        log.warning("only the first %s rows are shown; --format csv or jsonl gives all", f"{_MAX_TABLE_ROWS:,}")


def _table_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e6 else f"{value:.1f}"
    text = "NULL" if value is None else _json(value) if isinstance(value, dict | list | bool) else str(value)
    text = " ".join(printable(text[: 4 * _MAX_CELL_CHARACTERS]).split())
    return text if len(text) <= _MAX_CELL_CHARACTERS else text[: _MAX_CELL_CHARACTERS - 1] + "…"


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    return _json(value) if isinstance(value, dict | list | bool) else value


def _json(value: Any) -> str:
    return json.dumps(_json_value(value), ensure_ascii=False, default=str)


def _json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _json_value(element) for key, element in value.items()}
    if isinstance(value, list):
        return [_json_value(element) for element in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no such numbers
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value.isoformat() if isinstance(value, date) else value
