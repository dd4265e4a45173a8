"""A row is one item of a list, bounded as in the FinSBD-2 task (Au and others, 2020)."""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Context, Input, job
from finlake.jobs.text.boundaries import fitted_folder, learned_spans
from finlake.jobs.text.spans import rows_of_spans
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.text import LIST_ITEMS
from finlake.store.paths import AnyPath
from finlake.udfs.boundaries.nesting import nested
from finlake.udfs.document import Layout
from finlake.udfs.text.sentences import outside


@job(
    LIST_ITEMS,
    inputs=["documents", Input("boundary_model", when="list_items.finder=learned")],
    unit="document",
    settings=["list_items"],
)
def list_items(documents: DataFrame, boundary_model: DataFrame, context: Context) -> DataFrame:
    if context.settings.list_items.finder == "learned":
        written = documents.where(F.col("kind") != "call").select(
            "doc_id", "text", "pages", "prose_spans", "table_spans"
        )
        find = partial(_learned, fitted_folder(boundary_model, context.fitted_models, "items"))
        return flat_map(written, find, [*LIST_ITEMS.columns, REJECT_REASON])
    items = documents.select("doc_id", "text", "pages", "prose_spans", F.col("list_spans").alias("spans"))
    return rows_of_spans(items, LIST_ITEMS)


def _learned(folder: AnyPath, document: Row) -> Iterator[Row]:
    text, layout = document["text"], Layout.of_row(document)
    for item in nested(text, learned_spans(folder, text, outside(layout.tables, 0, len(text)))):
        place = {"start_offset": item.start, "end_offset": item.end, "page": layout.page_at(item.start)}
        yield item._asdict() | place | {"doc_id": document["doc_id"], "text": text[item.start : item.end]}
