"""Spans that a reader found in a document, as rows with their text."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.schemas.table import Table
from finlake.udfs.document import Layout


def rows_of_spans(documents: DataFrame, table: Table) -> DataFrame:
    """A row with its text for each element of `spans`. Spark's `substring` would scan the text anew for each."""
    return flat_map(documents.where(F.size("spans") > 0), _rows, table.columns)


def _rows(document: Row) -> Iterator[Row]:
    layout = Layout.of_row(document)
    for span in document["spans"]:
        start, end = span["start_offset"], span["end_offset"]
        yield span | {"doc_id": document["doc_id"], "page": layout.page_at(start), "text": document["text"][start:end]}
