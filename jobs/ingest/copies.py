"""Keeping one transcript of a call that came from several vendors."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.udfs.calls.call import SKETCH_SIZE

_KEPT = ("added", "replaced", "moved", "restamped", "unchanged")
_PLACE = ["doc_id", "source", "member"]
_LEAST_OVERLAP = 0.25
_PROBES = 24
"""Hashes by which candidates are paired. Copies at the least overlap share none of them once in a thousand."""


def without_copies(judged: DataFrame, read: DataFrame, documents: DataFrame) -> DataFrame:
    """The verdicts, with a call that has a better copy as `duplicate`, or as `superseded` if it is stored."""
    verdict = F.col("verdict")
    kept = judged.where(verdict.isin(*_KEPT))
    offered = read.join(kept, [read[name].eqNullSafe(kept[name]) for name in _PLACE], "left_semi")
    stored = documents.join(judged.where(verdict.isin("removed", *_KEPT)), "doc_id", "left_anti")
    new = _described(offered)
    losers = _losers(new, new.union(_described(stored)))
    is_lost = F.col("is_lost") & verdict.isin(*_KEPT)
    changed = judged.join(losers.withColumn("is_lost", F.lit(True)), "doc_id", "left").withColumn(
        "verdict", F.when(is_lost & (verdict == "added"), "duplicate").when(is_lost, "superseded").otherwise(verdict)
    )
    displaced = losers.join(kept, "doc_id", "left_anti").withColumn("verdict", F.lit("superseded"))
    return changed.drop("is_lost").unionByName(displaced, allowMissingColumns=True)


def _described(documents: DataFrame) -> DataFrame:
    def share(field: str) -> Column:
        filled = F.filter("turns", lambda turn: turn[field].isNotNull())
        return F.round(F.size(filled) / F.size("turns"))

    merit = F.struct(
        F.col("available_at").isNotNull(),
        F.coalesce(F.size(F.array_distinct("turns.part")), F.lit(0)),  # a brief has only the questions
        F.coalesce("ticker", F.col("cik").cast("string")).isNotNull(),
        share("speaker"),
        F.col("call_at").isNotNull(),
        F.exists("turns", lambda turn: turn["is_part_stated"]),
        F.exists("turns", lambda turn: turn["is_role_stated"] & (turn["role"] != "operator")),
        F.try_element_at("turns", F.lit(-1))["end_offset"],
        "doc_id",
    )
    period = F.concat("ticker", F.lit(" "), "fiscal_year", F.lit(" "), "fiscal_quarter")
    return documents.where(F.col("sketch").isNotNull()).select(
        "doc_id", "ticker", "call_on", "call_layout", "sketch", period.alias("period"), merit.alias("merit")
    )


def _losers(new: DataFrame, every: DataFrame) -> DataFrame:
    """Two transcripts are of one call if their days are at most one apart, or their periods equal, and their words
    overlap. So are two of one period and day in different layouts, however far they were edited.
    """
    pairs = _keyed(new, "one").join(_keyed(every, "other"), "key", "inner").where("one != other").drop("key").distinct()
    for side, rows in (("one", new), ("other", every)):
        pairs = pairs.join(
            rows.select(F.struct("*").alias(f"{side}_call")), F.col(f"{side}_call.doc_id") == F.col(side)
        )
    one, other = F.col("one_call"), F.col("other_call")
    size = F.least(F.size(one["sketch"]), F.size(other["sketch"]))
    overlap = F.size(F.array_intersect(one["sketch"], other["sketch"])) / size
    # Vendors file a call under each class of shares, or under a later ticker. A few words prove no such thing.
    is_beyond_doubt = (size == SKETCH_SIZE) & (overlap >= 2 * _LEAST_OVERLAP)
    is_alike = (overlap >= _LEAST_OVERLAP) & F.coalesce(one["ticker"] == other["ticker"], F.lit(True))
    is_same_day = F.abs(F.datediff(one["call_on"], other["call_on"])) <= 1
    is_same_event = (one["period"] == other["period"]) & is_same_day & (one["call_layout"] != other["call_layout"])
    loser = F.least(one["merit"], other["merit"])["doc_id"]
    return pairs.where(is_beyond_doubt | is_alike | is_same_event).select(loser.alias("doc_id")).distinct()


def _keyed(calls: DataFrame, name: str) -> DataFrame:
    days = [F.date_add("call_on", shift).cast("string") for shift in (0, 1)]
    blocks = F.array_compact(F.array(*days, "period"))
    hashed = F.transform(
        blocks, lambda block: F.transform(F.slice("sketch", 1, _PROBES), lambda each: F.xxhash64(block, each))
    )
    keys = F.concat(
        F.flatten(hashed), F.array_compact(F.array(F.when(F.col("period").isNotNull(), F.xxhash64("period"))))
    )
    return calls.select(F.col("doc_id").alias(name), F.explode(keys).alias("key"))
