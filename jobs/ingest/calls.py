"""Keeping one transcript of a call that came from several vendors."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.ingest.settling import Holdings, key_of, table_rows
from finlake.schemas.sources import DOCUMENTS
from finlake.udfs.calls.call import SKETCH_SIZE

_LEAST_OVERLAP = 0.25
_PROBES = 24
"""Hashes by which candidates are paired. Copies at the least overlap share none of them once in a thousand."""


def hidden_calls(held: Holdings) -> DataFrame:
    """The keys of those that are left out for a better copy's sake. One returns when that copy goes."""
    calls = held.copies.where(F.col("sketch").isNotNull()).select("doc_id")
    return calls.join(held.rows, "doc_id", "left_anti").select(key_of(DOCUMENTS))


def candidates(held: Holdings, settled: DataFrame) -> DataFrame:
    """The calls that the lake would show if none were a copy, each with its `merit` and whether it `is_new`."""
    new = table_rows(settled.where("is_best"), DOCUMENTS)
    files = held.copies.groupBy("doc_id", "source").agg(F.max("file_digest").alias("file_digest"))
    others = held.rows.withColumn("key", key_of(DOCUMENTS)).join(settled, "key", "left_anti")
    calls = _described(new, is_new=True).union(
        _described(others.join(files, ["doc_id", "source"], "left"), is_new=False)
    )
    return calls.join(held.outdated, "file_digest", "left")


def copies_among(calls: DataFrame) -> DataFrame:
    """Each call that has a better copy, which is named in `copy_of`.

    Two transcripts are of one call if their days are at most one apart, or their periods equal, and their words
    overlap. So are two of one period and day in different layouts, however far they were edited. An undated call is
    another's copy if it has the very same words.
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
    is_near = is_same_day | (one["period"] == other["period"])
    is_undated = one["call_on"].isNull() | other["call_on"].isNull()
    agrees = [F.coalesce(one[name] == other[name], F.lit(True)) for name in ("ticker", "period")]
    is_repeated = is_undated & (one["sketch"] == other["sketch"]) & agrees[0] & agrees[1]
    ranks = [_rank(one, other), _rank(other, one)]
    worse, better = F.least(*ranks)["merit"], F.greatest(*ranks)["merit"]
    return (
        pairs.where((is_near & (is_beyond_doubt | is_alike)) | is_same_event | is_repeated)
        .groupBy(worse["doc_id"].alias("doc_id"), worse["source"].alias("source"))
        .agg(F.max(better)["doc_id"].alias("copy_of"))
    )


def _rank(call: Column, rival: Column) -> Column:
    """An old copy of the rival's own file is the worse, however much longer it is."""
    is_outdated = F.array_contains(call["outdated_by"], rival["merit"]["source"]) & rival["call_on"].isNotNull()
    return F.struct((~F.coalesce(is_outdated, F.lit(False))).alias("is_current"), call["merit"].alias("merit"))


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
        *("doc_id", "ticker", "call_on", "call_layout", "sketch", "file_digest"),
        period.alias("period"),
        merit.alias("merit"),
        F.lit(is_new).alias("is_new"),
    )


def _keys() -> Column:
    """Two calls are compared only if they share one: a period, a sketch, or a day or period with a least hash."""
    days = [F.date_add("call_on", shift).cast("string") for shift in (0, 1)]
    hashed = F.transform(
        F.array_compact(F.array(*days, "period")),
        lambda block: F.transform(F.slice("sketch", 1, _PROBES), lambda each: F.xxhash64(block, each)),
    )
    period = F.when(F.col("period").isNotNull(), F.xxhash64("period"))
    return F.array_compact(F.concat(F.flatten(hashed), F.array(period, F.xxhash64("sketch"))))
