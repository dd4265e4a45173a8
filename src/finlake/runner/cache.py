"""A model's results, kept in the lake under each text's hash so that no text is computed twice."""

from dataclasses import fields, is_dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.models.model import Model
from finlake.store.paths import AnyPath, spark_path
from finlake.udfs.document import digest

VERSION = 1
"""Raise this, and the version of each job that encodes, when a change to the encoder changes its results."""

KEY = ["text_hash", "word_start", "word_end"]
"""The span is (0, 0) for a result of the whole text."""

_BITMAP_SLOTS = 1 << 21
"""Each slot has 64 bits. With the 4 million sentences of 2,000 filings, 3% of other texts are false positives."""
_SHARED_COLUMNS = "text_hash binary, word_start int, word_end int, tokens long"


def folder_of(session: Session, model: Model) -> AnyPath:
    return session.store.cache / digest(spelled(model), str(VERSION))


def spelled(value: object) -> str:
    """Serialise a model or a trainer as the text whose hash names its folder in `_cache` or `_models`.

    Stored lakes depend on this exact text. A class is written as its `STORED_NAME`, so that it can be renamed.
    """
    if not is_dataclass(value):
        return repr(value)
    parts = (f"{each.name}={spelled(getattr(value, each.name))}" for each in fields(value))
    return f"{getattr(value, 'STORED_NAME', 'Trainer')}({', '.join(parts)})"


def keyed(rows: DataFrame) -> DataFrame:
    span = {name: (F.col(name) if name in rows.columns else F.lit(0)).cast("int") for name in KEY[1:]}
    return rows.withColumns({"text_hash": F.unhex(F.substring(F.sha2("text", 256), 1, 32)), **span})


def stored(session: Session, model: Model, wanted: DataFrame) -> DataFrame:
    """Read the cached results for the wanted texts, along with a few false positives.

    The cache grows with the corpus, so a bitmap of bounded size filters it before any join can shuffle its vectors.
    A key may repeat: an actor that outlives a killed run can finish a shard that the next run does too.
    """
    slot = F.pmod(F.xxhash64("text_hash"), F.lit(_BITMAP_SLOTS)).alias("slot")
    bit = F.expr("shiftleft(1L, int(shiftrightunsigned(xxhash64(text_hash), 58)))")
    bitmap = wanted.groupBy(slot).agg(F.bit_or(bit).alias("bits"))
    results = read_results(session, folder_of(session, model), "vector array<float>")
    candidates = results.select("*", slot).join(F.broadcast(bitmap), "slot", "inner")
    return candidates.where(bit.bitwiseAND(F.col("bits")) != 0).select(*results.columns)


def read_results(session: Session, folder: AnyPath, columns: str) -> DataFrame:
    schema = f"{_SHARED_COLUMNS}, {columns}"
    if not folder.exists():
        return session.spark.createDataFrame([], schema).limit(0)  # so that no task is run for it
    return session.spark.read.schema(schema).parquet(spark_path(folder))


def missing(session: Session, model: Model, wanted: DataFrame) -> DataFrame:
    """Return each distinct text that has no cached result, with the `spans` that are missing."""
    lacking = wanted.join(stored(session, model, wanted).select(*KEY), KEY, "left_anti")
    spans = F.array_sort(F.collect_set(F.struct(*KEY[1:])))
    return lacking.groupBy("text_hash").agg(F.first("text").alias("text"), spans.alias("spans"))


def tokens_of(wanted: DataFrame, results: DataFrame) -> int:
    """Sum the tokens of the wanted rows that have a result. A repeated text counts once for each row."""
    uses = wanted.groupBy(*KEY).count()
    found = results.select(*KEY, "tokens").join(uses, KEY, "inner").distinct()
    return int(found.agg(F.sum(F.col("tokens") * F.col("count"))).collect()[0][0] or 0)
