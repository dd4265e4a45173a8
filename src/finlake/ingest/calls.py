"""Keeping one transcript of a call that came from several vendors."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.ingest.settling import Holdings, key_of, table_rows
from finlake.schemas.sources import DOCUMENTS
from finlake.udfs.calls.call import SKETCH_SIZE
from finlake.udfs.copies.cuts import MARK

_LEAST_OVERLAP = 0.25
_PROBES = 24
"""Hashes by which candidates are paired. Copies at the least overlap share none of them once in a thousand."""
_EDIT_OVERLAP, _EDIT_LENGTH = 0.7, 0.9
"""An edited transcript shares so much of its phrases with the first, and is nearly as long."""
_STARTS = (32, 64, 128, 256, 512, 600, 700)
"""Files are compared only if they share the most of these numbers of marks that the shorter one has."""
_OF_ITS_FILE = ("file_digest", "modified", "may_be_cut")
_SIDES = (("one_id", "other_id"), ("other_id", "one_id"))


def hidden_calls(held: Holdings) -> DataFrame:
    """The keys of those that are left out for a better copy's sake. One returns when that copy goes."""
    calls = held.copies.where(F.col("sketch").isNotNull()).select("doc_id")
    return calls.join(held.rows, "doc_id", "left_anti").select(key_of(DOCUMENTS))


def candidates(held: Holdings, settled: DataFrame) -> DataFrame:
    """The calls that the lake would show if none were a copy, each with its `quality` and whether it `is_new`."""
    new = table_rows(settled.where("is_best"), DOCUMENTS)
    files = held.copies.groupBy("doc_id", "source").agg(*(F.max(name).alias(name) for name in _OF_ITS_FILE))
    others = held.rows.withColumn("key", key_of(DOCUMENTS)).join(settled, "key", "left_anti")
    calls = _described(new, is_new=True).union(
        _described(others.join(files, ["doc_id", "source"], "left"), is_new=False)
    )
    marks = held.versions.groupBy("file_digest").agg(*(F.max(name).alias(name) for name in ("marks", "unpacked_bytes")))
    return calls.join(held.outdated, "file_digest", "left").join(marks, "file_digest", "left")


def cut_calls(calls: DataFrame) -> DataFrame:
    """Each call whose file is only the start of another's, which it was `cut_from`. It may read quite otherwise."""
    lengths = F.filter(F.array(*(F.lit(MARK * count) for count in _STARTS)), lambda each: each <= F.length("marks"))
    starts = F.transform(lengths, lambda each: F.xxhash64(F.left("marks", each)))
    marked = calls.where(F.col("marks").isNotNull()).select(
        "doc_id", "source", "marks", "unpacked_bytes", starts.alias("starts")
    )
    parts = marked.withColumn("start", F.try_element_at("starts", F.lit(-1))).alias("one")
    wholes = marked.withColumn("start", F.explode("starts")).alias("other")
    is_start = F.startswith("other.marks", "one.marks") & (F.col("one.unpacked_bytes") < F.col("other.unpacked_bytes"))
    return (
        parts.join(wholes, "start", "inner")
        .where(is_start)
        .groupBy("one.doc_id", "one.source")
        .agg(F.max(F.struct("other.unpacked_bytes", "other.doc_id", "other.source")).alias("whole"))
        .select("doc_id", "source", F.col("whole.doc_id").alias("copy_of"), F.col("whole.source").alias("cut_from"))
    )


def same_calls(calls: DataFrame) -> DataFrame:
    """Each pair of transcripts of one call, as `one` and `other` and the other way round.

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
        .select(F.inline(F.array(*(F.struct(F.col(a).alias("one_id"), F.col(b).alias("other_id")) for a, b in _SIDES))))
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
    is_same = (is_near & (is_beyond_doubt | is_alike)) | is_same_event | is_repeated
    return pairs.where(is_same).select("one", "other", overlap.alias("overlap"))


def worse_copies(pairs: DataFrame) -> DataFrame:
    """Each call that has a better copy, which is named in `copy_of`.

    A call gets one rank, whichever it is compared with. Or three could each beat the next, and all be left out.
    """
    one, other = F.col("one"), F.col("other")
    lengths = one["length"], other["length"]
    is_edit = (one["call_layout"] == other["call_layout"]) & (F.col("overlap") >= _EDIT_OVERLAP)
    is_edit &= F.least(*lengths) >= _EDIT_LENGTH * F.greatest(*lengths)
    is_unmarked = one["marks"].isNull() | other["marks"].isNull()  # so `cut_calls` could not tell
    is_doubtful = other["may_be_cut"].eqNullSafe(True) & is_unmarked & (other["length"] < one["length"])
    is_older = is_edit & (one["modified"] < other["modified"]) & ~is_doubtful & ~_is_outdated(other, one)
    ranked = pairs.groupBy(one["doc_id"].alias("id")).agg(
        F.struct(
            ~F.bool_or(_is_outdated(one, other)),
            F.first(one["quality"]),
            ~F.bool_or(is_older.eqNullSafe(True)),
            F.first(one["length"]),
            F.first(one["doc_id"]).alias("doc_id"),
        ).alias("rank")
    )
    ids = pairs.select(one["doc_id"].alias("id"), one["source"].alias("source"), other["doc_id"].alias("rival_id"))
    rivals = ranked.select(F.col("id").alias("rival_id"), F.col("rank").alias("rival"))
    beaten = ids.join(ranked, "id", "inner").join(rivals, "rival_id", "inner").where(F.col("rival") > F.col("rank"))
    return beaten.groupBy(F.col("id").alias("doc_id"), "source").agg(F.max("rival")["doc_id"].alias("copy_of"))


def _is_outdated(call: Column, rival: Column) -> Column:
    """An old copy of the rival's own file is the worse, however much longer it is."""
    is_outdated = F.array_contains(call["outdated_by"], rival["source"]) & rival["call_on"].isNotNull()
    return F.coalesce(is_outdated, F.lit(False))


def _described(documents: DataFrame, is_new: bool) -> DataFrame:
    is_named = F.size(F.array_compact("turns.speaker")) * 2 >= F.size("turns")
    quality = F.struct(
        F.col("available_at").isNotNull(),
        F.coalesce(F.size(F.array_distinct("turns.part")), F.lit(0)),  # a brief has only the questions
        F.coalesce("ticker", F.col("cik").cast("string")).isNotNull(),
        is_named,
        F.col("call_at").isNotNull(),
        F.array_contains("turns.is_part_stated", True),
        F.exists("turns", lambda turn: turn["is_role_stated"] & (turn["role"] != "operator")),
    )
    period = F.concat("ticker", F.lit(" "), "fiscal_year", F.lit(" "), "fiscal_quarter")
    return documents.where(F.col("sketch").isNotNull()).select(
        *("doc_id", "source", "ticker", "call_on", "call_layout", "sketch", *_OF_ITS_FILE),
        period.alias("period"),
        quality.alias("quality"),
        F.array_max("turns.end_offset").alias("length"),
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
