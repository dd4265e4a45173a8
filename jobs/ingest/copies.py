"""Keeping one transcript of a call that came from several vendors."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.udfs.calls.call import SKETCH_SIZE

_KEPT = ("added", "replaced", "moved", "restamped", "unchanged")
_PLACE = ["doc_id", "source", "member"]
_LEAST_OVERLAP = 0.25
_PROBES = 24
"""Hashes by which candidates are paired. Copies at the least overlap share none of them once in a thousand."""


def candidates(judged: DataFrame, read: DataFrame, documents: DataFrame) -> DataFrame:
    """The calls that the lake would hold after these verdicts, each with its `merit` and whether it `is_new`."""
    verdict = F.col("verdict")
    kept = judged.where(verdict.isin(*_KEPT))
    offered = read.join(kept, [read[name].eqNullSafe(kept[name]) for name in _PLACE], "left_semi")
    stored = documents.join(judged.where(verdict.isin("removed", *_KEPT)), "doc_id", "left_anti")
    return _described(offered, is_new=True).union(_described(stored, is_new=False))


def copies_among(calls: DataFrame) -> DataFrame:
    """Each call that has a better copy, which is named in `copy_of`.

    Two transcripts are of one call if their days are at most one apart, or their periods equal, and their words
    overlap. So are two of one period and day in different layouts, however far they were edited.
    """
    keyed = calls.select("doc_id", "is_new", F.explode(_keys()).alias("key"))
    pairs = (
        keyed.where("is_new")
        .select("key", F.col("doc_id").alias("one_id"))
        .join(keyed.select("key", F.col("doc_id").alias("other_id")), "key", "inner")
        .where("one_id != other_id")
        .select("one_id", "other_id")
        .distinct()
    )
    for side in ("one", "other"):
        whole = calls.select(F.col("doc_id").alias(f"{side}_id"), F.struct("*").alias(side))
        pairs = pairs.join(whole, f"{side}_id", "inner")
    one, other = F.col("one"), F.col("other")
    size = F.least(F.size(one["sketch"]), F.size(other["sketch"]))
    overlap = F.size(F.array_intersect(one["sketch"], other["sketch"])) / size
    # Vendors file a call under each class of shares, or under a later ticker. A few words prove no such thing.
    is_beyond_doubt = (size == SKETCH_SIZE) & (overlap >= 2 * _LEAST_OVERLAP)
    is_alike = (overlap >= _LEAST_OVERLAP) & F.coalesce(one["ticker"] == other["ticker"], F.lit(True))
    is_same_day = F.abs(F.datediff(one["call_on"], other["call_on"])) <= 1
    is_same_event = (one["period"] == other["period"]) & is_same_day & (one["call_layout"] != other["call_layout"])
    worse, better = F.least(one["merit"], other["merit"]), F.greatest(one["merit"], other["merit"])
    return (
        pairs.where(is_beyond_doubt | is_alike | is_same_event)
        .groupBy(worse["doc_id"].alias("doc_id"), worse["source"].alias("source"))
        .agg(F.max(better)["doc_id"].alias("copy_of"))
    )


def without_copies(judged: DataFrame, copies: DataFrame) -> DataFrame:
    """The verdicts, with a call that has a better copy as `duplicate`, or as `superseded` if it is stored."""
    verdict, lost = F.col("verdict"), copies.select("doc_id")
    is_lost = F.col("is_lost") & verdict.isin(*_KEPT)
    changed = judged.join(lost.withColumn("is_lost", F.lit(True)), "doc_id", "left").withColumn(
        "verdict", F.when(is_lost & (verdict == "added"), "duplicate").when(is_lost, "superseded").otherwise(verdict)
    )
    displaced = lost.join(judged.where(verdict.isin(*_KEPT)), "doc_id", "left_anti")
    return changed.drop("is_lost").unionByName(
        displaced.withColumn("verdict", F.lit("superseded")), allowMissingColumns=True
    )


def _described(documents: DataFrame, is_new: bool) -> DataFrame:
    is_named = F.size(F.array_compact("turns.speaker")) * 2 >= F.size("turns")
    merit = F.struct(
        F.col("available_at").isNotNull(),
        F.coalesce(F.size(F.array_distinct("turns.part")), F.lit(0)),  # a brief has only the questions
        F.coalesce("ticker", F.col("cik").cast("string")).isNotNull(),
        is_named,
        F.col("call_at").isNotNull(),
        F.array_contains("turns.is_part_stated", True),
        F.exists("turns", lambda turn: turn["is_role_stated"] & (turn["role"] != "operator")),
        F.array_max("turns.end_offset"),
        "doc_id",
        "source",
    )
    period = F.concat("ticker", F.lit(" "), "fiscal_year", F.lit(" "), "fiscal_quarter")
    return documents.where(F.col("sketch").isNotNull()).select(
        *("doc_id", "ticker", "call_on", "call_layout", "sketch"),
        period.alias("period"),
        merit.alias("merit"),
        F.lit(is_new).alias("is_new"),
    )


def _keys() -> Column:
    """Two calls are compared only if they share one: a period, or a day or period with one of their least hashes."""
    days = [F.date_add("call_on", shift).cast("string") for shift in (0, 1)]
    hashed = F.transform(
        F.array_compact(F.array(*days, "period")),
        lambda block: F.transform(F.slice("sketch", 1, _PROBES), lambda each: F.xxhash64(block, each)),
    )
    period = F.when(F.col("period").isNotNull(), F.xxhash64("period"))
    return F.array_compact(F.array_append(F.flatten(hashed), period))
