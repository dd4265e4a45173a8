"""What newly read files change in `documents`."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.schemas.sources import DOCUMENTS

INGEST = "ingest"
"""The `stage` of its rejects."""

_PLACE = ["doc_id", "source", "member"]
_SHARE = ["source", "is_filed_call"]
"""One submission gives its filing to `ingest filings`, and its transcript to `ingest calls`."""


def unread_files(listing: DataFrame, documents: DataFrame, rejects: DataFrame) -> DataFrame:
    """The listed files, less those that are unchanged and whose documents are all still in the lake.

    A stored stamp ends with the number of documents and rejects that its file gave.
    """
    counted = documents.groupBy("source", "source_stamp").agg(F.count("*").cast("string").alias("stored"))
    whole = counted.where(F.substring_index("source_stamp", "#", -1) == F.col("stored"))
    known = whole.select("source", F.substring_index("source_stamp", "#", 1).alias("source_stamp"))
    clean = known.join(rejects.where(F.col("stage") == INGEST), "source", "left_anti")
    return listing.join(clean, ["source", "source_stamp"], "left_anti")


def verdicts(read: DataFrame, documents: DataFrame, listing: DataFrame, append: bool) -> DataFrame:
    """For each row read, and each stored document that must go: its place, stamp, `verdict` and `reason`.

    Verdicts are `added`, `replaced`, `moved` (replaces a document of another file), `restamped`, `unchanged`,
    `duplicate`, `removed` and `rejected`.
    """
    results = F.count("*").over(Window.partitionBy("source")).cast("string")
    has_faults = F.count("reject_reason").over(Window.partitionBy("source")) > 0
    light = _light(read).withColumns(
        {"source_stamp": F.concat_ws("#", "source_stamp", results), "has_faults": has_faults}
    )
    failed = light.where(F.col("reject_reason").isNotNull())
    offered = light.where(F.col("reject_reason").isNull())
    stored = _light(documents.withColumn("reject_reason", F.lit(None).cast("string")))
    result = _judge(offered, stored, light.select("source"), listing).unionByName(
        failed.select(
            *_PLACE,
            "source_stamp",
            F.lit("rejected").alias("verdict"),
            F.col("reject_reason").alias("reason"),
        )
    )
    if append:
        return result
    # A file with a fault removes nothing: the document that is missing from it may be the one that failed.
    sound = offered.select(*_SHARE).join(result.where(F.col("verdict") == "rejected"), "source", "left_anti")
    gone = stored.join(sound, _SHARE, "left_semi").join(offered, "doc_id", "left_anti")
    return result.unionByName(gone.select(*_PLACE, F.lit("removed").alias("verdict")), allowMissingColumns=True)


def rows_to_store(read: DataFrame, chosen: DataFrame) -> DataFrame:
    good = read.where(F.col("reject_reason").isNull()).drop("source_stamp").alias("read")
    same_place = [F.col(f"read.{name}").eqNullSafe(F.col(f"chosen.{name}")) for name in _PLACE]
    rows = good.join(F.broadcast(chosen.alias("chosen")), same_place, "inner").select("read.*", "chosen.source_stamp")
    return rows.select(*DOCUMENTS.names).repartitionByRange("doc_id")


def _light(rows: DataFrame) -> DataFrame:
    return rows.select(
        *_PLACE,
        "digest",
        "source_stamp",
        "reject_reason",
        F.col("available_at").isNotNull().alias("is_dated"),
        F.col("source_stamp").contains(":filings").alias("is_filing"),
        ((F.col("kind") == "call") & F.col("parent_id").isNotNull()).alias("is_filed_call"),
        F.col("given_sections.item").alias("items"),
    )


def _judge(offered: DataFrame, stored: DataFrame, reread: DataFrame, listing: DataFrame) -> DataFrame:
    """One of the documents that claim an id wins: a submission before its lone copy, then the files named now."""
    current = listing.select("source", F.col("source_stamp").alias("listed_stamp"))
    rivals = (
        stored.join(offered, "doc_id", "left_semi")
        .join(reread, "source", "left_anti")
        .join(current, "source", "left")
        .withColumn(
            "is_listed",
            F.coalesce(F.startswith("source_stamp", F.concat("listed_stamp", F.lit("#"))), F.lit(False)),
        )
        .drop("listed_stamp")
    )
    claims = offered.withColumns({"is_listed": F.lit(True), "is_offered": F.lit(True)}).unionByName(
        rivals.withColumn("is_offered", F.lit(False)), allowMissingColumns=True
    )
    order = Window.partitionBy("doc_id").orderBy(
        F.desc(F.col("is_dated") & F.col("is_filing")), F.desc("is_listed"), "source", "member"
    )
    ranked = claims.withColumns(
        {
            "rank": F.row_number().over(order),
            "winner": F.first(F.struct("source", "digest", "is_dated")).over(order),
        }
    )
    old = stored.select("doc_id", F.struct("source", "member", "digest", "source_stamp", "items").alias("old"))
    lost, is_moved = F.col("rank") > 1, F.col("old.source") != F.col("source")
    is_copy = (F.col("digest") == F.col("winner.digest")) | (
        F.col("is_filing") & F.col("winner.is_dated") & ~F.col("is_dated")
    )
    lost_items = F.array_except("old.items", F.coalesce("items", F.array().cast("array<string>")))
    reason = F.when(
        lost & ~is_copy,
        F.format_string("%s already holds another document with this id; keep one of them", "winner.source"),
    ).when(
        ~lost & (is_moved | F.col("has_faults")) & (F.size(lost_items) > 0),
        F.format_string(
            "this would drop Item %s of the document stored from %s; give all its sections in one sound file",
            F.array_join(lost_items, ", "),
            "old.source",
        ),
    )
    is_same = F.col("old.digest") == F.col("digest")
    is_in_place = (
        ~is_moved
        & F.col("old.member").eqNullSafe(F.col("member"))
        & (F.col("old.source_stamp") == F.col("source_stamp"))
    )
    verdict = (
        F.when(reason.isNotNull(), "rejected")
        .when(lost, "duplicate")
        .when(F.col("old").isNull(), "added")
        .when(is_same & is_in_place, "unchanged")
        .when(is_same, "restamped")
        .when(is_moved, "moved")
        .otherwise("replaced")
    )
    judged = ranked.where("is_offered").join(old, "doc_id", "left")
    return judged.select(*_PLACE, "source_stamp", verdict.alias("verdict"), reason.alias("reason"))
