"""A row is one item of a list in a PDF, bounded as in the FinSBD-2 task (Au, Ait-Azzi and Kang, 2020)."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.job import Job
from finlake.jobs.spans import rows_of_spans
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import LIST_ITEMS


def list_items(documents: DataFrame) -> DataFrame:
    items = documents.select("doc_id", "text", "pages", "prose_spans", F.col("list_spans").alias("spans"))
    return rows_of_spans(items, LIST_ITEMS)


JOB = Job(LIST_ITEMS, inputs=(DOCUMENTS,), unit="document", version=1, build=list_items)
