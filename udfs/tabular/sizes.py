"""Refusing a small file that would fill the memory, before it is unpacked."""

import io
import zipfile
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from finlake.errors import BadInput
from finlake.udfs.files import MAX_BYTES

ALWAYS_ALLOWED_BYTES, MAX_EXPANSION = 256 << 20, 1000
"""A Parquet file may unpack to the larger of these bytes and this multiple of its size. Prices reach about 60 times."""

_ROW_BYTES, _CELL_BYTES = 200, 8


def refuse_swollen_parquet(data: bytes) -> None:
    allowed, total = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * len(data)), 0
    for size in _sizes(data, allowed):
        if (total := total + size) > allowed:
            raise BadInput(
                f"this Parquet file of {len(data):,} bytes unpacks to more than {allowed >> 20:,} MiB, which is over "
                f"{MAX_EXPANSION:,} times its size; split it, or drop its repeated rows"
            )


def refuse_swollen_workbook(data: bytes) -> None:
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(each.file_size for each in archive.infolist()) > 2 * MAX_BYTES:
                raise BadInput(f"the workbook holds more than {2 * MAX_BYTES >> 20} MiB once unpacked; split it")


def _sizes(data: bytes, allowed: int) -> Iterator[int]:
    """Yields the sizes in the footer, then those of the strings, since the footer counts a repeated string once."""
    footer = pq.read_metadata(pa.BufferReader(data))
    chunks = [footer.row_group(g).column(c) for g in range(footer.num_row_groups) for c in range(footer.num_columns)]
    yield footer.num_rows * _ROW_BYTES
    for number, chunk in enumerate(chunks):
        width = footer.schema.column(number % footer.num_columns).length  # set only for fixed-width types
        yield chunk.total_uncompressed_size + chunk.num_values * max(_CELL_BYTES, width)
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    # Delta-encoded strings cannot be read as a dictionary, so they are read a few rows at a time.
    unpacked = [chunk for chunk in texts if any(name.startswith("DELTA") for name in chunk.encodings)]
    paths = {chunk.path_in_schema for chunk in texts}
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=paths - {each.path_in_schema for each in unpacked})
    rows = min([1 << 16, *(max(1, allowed // max(1, each.total_uncompressed_size)) for each in unpacked)])
    for batch in file.iter_batches(rows, columns=sorted(paths)) if paths else ():
        yield sum(map(_text_bytes, batch.columns))


def _text_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    if pa.types.is_struct(column.type):
        return sum(map(_text_bytes, column.flatten()))
    return _text_bytes(column.values) if pa.types.is_nested(column.type) else int(column.nbytes)
