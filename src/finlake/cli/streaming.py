"""Millions of rows on standard output. DuckDB writes them as `output.write` would, some twenty times as fast."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from finlake.cli import output
from finlake.export.spreadsheets import FORMULA_START
from finlake.query.sql import quoted

_ROWS_FOR_A_THREAD = 30_000


def write_batches(batches: pa.RecordBatchReader, form: output.Format) -> None:
    names = batches.schema.names
    if form == "table":
        parts = (batch.slice(start, 1000) for batch in batches for start in range(0, len(batch), 1000))
        rows = (row for part in parts for row in part.to_pylist(maps_as_pydicts="strict"))
        output.write(names, (list(row.values()) for row in rows))
        return
    output.write(names, [], form)
    sys.stdout.flush()
    cells = ", ".join(f"{_cell(each, form)} AS {quoted(each.name)}" for each in batches.schema)
    with duckdb.connect() as connection, TemporaryDirectory(prefix="finlake-") as folder:
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        file, options = Path(folder) / "rows", "FORMAT csv, HEADER false" if form == "csv" else "FORMAT json"
        for batch in batches:
            connection.register("batch", pa.table(pa.table(batch).to_reader(_ROWS_FOR_A_THREAD)))
            connection.execute(f"COPY (SELECT {cells} FROM batch) TO ? ({options})", [str(file)])
            with file.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer, 1 << 20)
    sys.stdout.buffer.flush()


def _cell(field: pa.Field, form: output.Format) -> str:
    name = quoted(field.name)
    if pa.types.is_timestamp(field.type):
        return f"replace(strftime({name}, '%Y-%m-%d{'T' if form == 'jsonl' else ' '}%H:%M:%S.%f+00:00'), '.000000', '')"
    if form == "csv" and pa.types.is_string(field.type):
        return f"CASE WHEN regexp_matches({name}, '{FORMULA_START}') THEN '''' || {name} ELSE {name} END"
    return f"to_json({name})" if form == "csv" and pa.types.is_nested(field.type) else name
