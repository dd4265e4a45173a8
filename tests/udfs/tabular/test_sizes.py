import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from finlake.errors import BadInput
from finlake.udfs.tabular import sizes
from finlake.udfs.tabular.rows import read_rows


def parquet(column, **options):
    pq.write_table(pa.table({"text": column}), file := io.BytesIO(), compression="zstd", store_schema=False, **options)
    return file.getvalue()


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), times), [text])


SWOLLEN = {
    "one long text, repeated": lambda: parquet(repeated("a" * 10**6, 5000)),
    "in a list": lambda: parquet(pa.ListArray.from_arrays([0, 5000], repeated("a" * 10**6, 5000))),
    "millions of rows": lambda: parquet(repeated("a", 5_000_000)),
    "each text as a change to the last": lambda: parquet(
        pa.chunked_array([["a" * 10**6]] * 300), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
}


@pytest.mark.parametrize("kind", SWOLLEN)
def test_a_small_parquet_file_that_would_fill_the_memory_is_refused(kind):
    with pytest.raises(BadInput, match="unpacks to more than 256 MiB"):
        read_rows(SWOLLEN[kind](), ["text"])


def test_repeated_values_are_usual():
    assert len(read_rows(parquet(repeated("The same note. " * 50, 20_000)), ["text"])) == 20_000


def test_a_workbook_that_would_fill_the_memory_is_refused(monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "text", "a" * 30_000
    book.save(file := io.BytesIO())
    monkeypatch.setattr(sizes, "MAX_BYTES", 10_000)
    with pytest.raises(BadInput, match="once unpacked"):
        read_rows(file.getvalue(), ["text"])
