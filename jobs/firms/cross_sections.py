"""What the jobs share that compare a document with the other firms' latest ones, as they were when it became public."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.vintages import is_known_in_time, of_its_year
from finlake.jobs.common.years import closing_of
from finlake.jobs.job import Context, Input, Need
from finlake.udfs.drift.groups import Ints
from finlake.udfs.firms.cross_section import Timeline

INPUTS = tuple(map(of_its_year, ("firm_documents", "firm_embeddings", "carried_embeddings")))
SETTINGS = ("firms.methods", "firms.max_age_days")
_FACTS = ("year", "firm", "cik", "ticker", "company", "available_at")
_EMBEDDING = ("corpus", "vintage", "known_at", "vector")


def recent(name: str, need: Need = "required", further: int = 0) -> Input:
    """An input that is read back as far as `firms.max_age_days`."""
    return Input(name, need, back=further, back_days="firms.max_age_days")


def with_is_due(rows: DataFrame, context: Context) -> DataFrame:
    due = context.only_due(rows.select("doc_id")).withColumn("is_due", F.lit(True))
    return rows.join(due, "doc_id", "left").fillna({"is_due": False})


def cross_sections(
    firm_documents: DataFrame, firm_embeddings: DataFrame, carried_embeddings: DataFrame, context: Context
) -> DataFrame:
    """For each `year` and `corpus` with a document that `is_due`, the default vectors of all its texts by its model."""
    is_default = F.col("method") == context.settings.firms.methods[0]
    dated = firm_documents.select("doc_id", *_FACTS).where(F.col("year").isNotNull())
    own = with_is_due(dated, context).join(firm_embeddings.where(is_default).select("doc_id", *_EMBEDDING), "doc_id")
    carried = carried_embeddings.where(is_default).select(F.col("source_id").alias("doc_id"), *_FACTS, *_EMBEDDING)
    rows = own.withColumn("is_carried", F.lit(False)).unionByName(
        carried.withColumns({"is_due": F.lit(False), "is_carried": F.lit(True)})
    )
    return rows.join(F.broadcast(own.where("is_due").select("year", "corpus").distinct()), ["year", "corpus"])


def in_time_order(rows: pa.Table, max_age_days: int) -> tuple[pa.Table, Timeline, Ints]:
    """The rows by time, their timeline, and the places of those that are due."""
    rows = rows.sort_by([("available_at", "ascending"), ("doc_id", "ascending")])
    timeline = Timeline(rows["firm"].to_pylist(), micros(rows["available_at"]), max_age_days)
    return rows, timeline, np.flatnonzero(rows["is_due"].to_numpy())


def micros(times: pa.ChunkedArray) -> Ints:
    found: Ints = times.cast(pa.int64()).to_numpy()
    return found


def known_with_peers(rows: pa.Table) -> Sequence[datetime]:
    """When each document's comparison is known. The texts of the year before are complete only once that has closed."""
    opened = closing_of(rows["year"][0].as_py() - 1)
    assert opened
    return [max(each, opened) for each in rows["known_at"].to_pylist()]


def with_reasons(documents: DataFrame, firm_documents: DataFrame, found: DataFrame, method: str) -> DataFrame:
    """Each document, with the `reason` why it cannot be compared with other firms. `found` is `firm_embeddings`."""
    own = found.where(F.col("method") == method).select("doc_id", "known_at")
    rows = documents.select("doc_id", "available_at").join(firm_documents.select("doc_id", "corpus"), "doc_id", "left")
    reason = text_reason().when(~is_known_in_time(), "warm_up")
    return rows.join(own, "doc_id", "left").select("doc_id", "available_at", reason.alias("reason"))


def text_reason() -> Column:
    return F.when(F.col("available_at").isNull(), "no_date").when(F.col("corpus").isNull(), "no_text")
