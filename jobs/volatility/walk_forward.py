"""Forecasts are refitted at the start of each period. This gives the periods and the training documents of each."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

_PERIOD_KEY = ["kind", "trained_until"]


def period_of(unit: str, column: str = "available_at") -> Column:
    """The start of the month, quarter or year that contains `column`, in UTC whatever Spark's time zone is."""
    day = F.date_from_unix_date(F.floor(F.unix_seconds(column) / 86_400).cast("int"))
    return F.timestamp_seconds(F.unix_date(F.trunc(day, unit)).cast("long") * 86_400)


def training_rows(periods: DataFrame, labelled: DataFrame, years: int, limit: int, seed: int) -> DataFrame:
    """For each `kind` and `trained_until`, the labelled rows that became known in the `years` before it.

    If there are more than `limit`, a seeded sample of about that many is taken. Later rows do not affect the sample.
    """
    earliest = F.timestamp_seconds(F.unix_seconds("trained_until") - years * 365 * 86_400)
    is_usable = (F.col("month") >= earliest) & (F.col("month") < F.col("trained_until"))
    labelled = labelled.withColumn("month", period_of("month", "known_at"))
    counts = labelled.groupBy("kind", "month").count().join(periods.select(*_PERIOD_KEY).distinct(), "kind", "inner")
    shares = counts.where(is_usable).groupBy(*_PERIOD_KEY).agg((limit / F.sum("count")).alias("share"))
    draw = F.pmod(F.xxhash64("doc_id", F.lit(seed)), F.lit(1 << 30)) / (1 << 30)
    return labelled.join(F.broadcast(shares), "kind", "inner").where(is_usable & (draw < F.col("share")))
