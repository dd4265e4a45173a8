"""The periods at whose start a forecast is fitted again, and the earlier documents that each learns from."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

_PERIOD = ["kind", "trained_until"]


def period_of(unit: str, column: str = "available_at") -> Column:
    """Its first moment in UTC, whatever the session's zone."""
    day = F.date_from_unix_date(F.floor(F.unix_seconds(column) / 86_400).cast("int"))
    return F.timestamp_seconds(F.unix_date(F.trunc(day, unit)).cast("long") * 86_400)


def training_rows(periods: DataFrame, labelled: DataFrame, years: int, most: int, seed: int) -> DataFrame:
    """For each `kind` and `trained_until`, the rows that were `known_at` some time in the years before.

    Where they are over `most`, a seeded share of about that many is taken. No later row has a say in it.
    """
    earliest = F.timestamp_seconds(F.unix_seconds("trained_until") - years * 365 * 86_400)
    is_usable = (F.col("month") >= earliest) & (F.col("month") < F.col("trained_until"))
    labelled = labelled.withColumn("month", period_of("month", "known_at"))
    counts = labelled.groupBy("kind", "month").count().join(periods.select(*_PERIOD).distinct(), "kind", "inner")
    shares = counts.where(is_usable).groupBy(*_PERIOD).agg((most / F.sum("count")).alias("share"))
    draw = F.pmod(F.xxhash64("doc_id", F.lit(seed)), F.lit(1 << 30)) / (1 << 30)
    return labelled.join(F.broadcast(shares), "kind", "inner").where(is_usable & (draw < F.col("share")))
