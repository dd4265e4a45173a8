"""The stored copies that a file does not give when it is read again. They stay, unless it gives them by another key."""

from collections.abc import Iterator

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.ingest.settling import RENAMED, key_of, same_place
from finlake.jobs.common.arrow import Row, flat_map
from finlake.schemas.columns import DOC_ID, MEMBER, REJECT_REASON, SOURCE
from finlake.schemas.copies import COMMAND, PLACE
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Column, Table
from finlake.udfs.copies.cuts import is_edit_of_text, is_start_of_text
from finlake.udfs.copies.rules import CUT_OFF

_NAMED_BY_TEXT = "-[0-9a-f]{8}$"
"""The id of a lone document or a PDF, which changes with its text."""


def absent_copies(table: Table, read: DataFrame, offered: DataFrame, copies: DataFrame) -> DataFrame:
    """Of the files that were read to their end."""
    ended = read.where(F.col("has_end").isNotNull()).select("source", "command")
    own = copies.join(ended, ["source", "command"], "left_semi").withColumn("key", key_of(table)).alias("one")
    return own.join(offered.withColumn("key", key_of(table)).alias("other"), same_place("key"), "left_anti")


def with_predecessors(offered: DataFrame, absent: DataFrame, copies: DataFrame, documents: DataFrame) -> DataFrame:
    """A new document may be one of its file's last version under another id: cut off, or edited.

    That gives a row with the new one's id and place, and a `reject_reason` or the id that it `replaces`.
    """
    is_lone = F.col("doc_id").rlike(_NAMED_BY_TEXT) & F.col("parts").isNotNull()
    new = offered.where(F.col("may_be_cut") | is_lone).withColumn("is_lone", is_lone).alias("one")
    new = new.join(copies.alias("other"), same_place("doc_id"), "left_anti").alias("one")
    is_last = F.col("modified") == F.max("modified").over(Window.partitionBy(*PLACE))
    last = absent.select("doc_id", "digest", "available_at", *PLACE, is_last.alias("is_last")).where("is_last")
    texts = documents.select("doc_id", "digest", "text").union(copies.select("doc_id", "digest", "text")).dropna()
    old = last.join(texts, ["doc_id", "digest"], "inner").alias("other")
    is_same_time = F.col("one.available_at").eqNullSafe(F.col("other.available_at"))
    pairs = new.join(old, same_place(), "inner").select(
        *(f"one.{name}" for name in ("doc_id", "text", "may_be_cut", *PLACE)),
        (F.col("is_lone") & is_same_time).alias("may_be_edited"),
        F.col("other.doc_id").alias("old_id"),
        F.col("other.text").alias("old_text"),
    )
    columns = [DOC_ID, SOURCE, MEMBER, COMMAND, Column("replaces", "string", ""), Column("reason", "string", "")]
    return flat_map(pairs, _relation, columns).withColumnRenamed("reason", REJECT_REASON.name).distinct()


def _relation(pair: Row) -> Iterator[Row]:
    place = {name: pair[name] for name in ("doc_id", *PLACE)}
    if pair["may_be_cut"] and is_start_of_text(pair["text"], pair["old_text"]):
        yield place | {"reason": CUT_OFF.format("this file")}
    elif pair["may_be_edited"] and is_edit_of_text(pair["text"], pair["old_text"]):
        yield place | {"replaces": pair["old_id"]}


def with_withdrawn(table: Table, absent: DataFrame, read: DataFrame, successors: DataFrame) -> DataFrame:
    """Each absent copy's key and place. It is `withdrawn` if one of the `successors` `replaces` it.

    So is the last row of a file that has grown since, which was only half of a row.
    """
    faulty = read.where(F.col(REJECT_REASON.name).isNotNull()).select("source")
    grown = read.join(faulty, "source", "left_anti").select(*PLACE, F.explode("completes").alias("file_digest"))
    halves = absent.where("may_be_cut").alias("one").join(grown.alias("other"), same_place("file_digest"), "left_semi")
    gone = halves.select("key", *PLACE)
    if table is DOCUMENTS:
        former = successors.where(F.col("replaces").isNotNull()).select(*PLACE, F.col("replaces").alias("doc_id"))
        gone = gone.union(former.select(key_of(table), *PLACE))
    marked = gone.distinct().withColumn("withdrawn", F.lit(RENAMED)).alias("other")
    return (
        absent.select("key", *PLACE).alias("one").join(marked, same_place("key"), "left").select("one.*", "withdrawn")
    )
