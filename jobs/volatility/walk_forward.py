"""Forecasts are refitted at the start of each period. This gives the periods and the training documents of each."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.job import Input

_PERIOD_KEY = ["kind", "trained_until"]


def past_years(name: str) -> Input:
    """A period may have begun a year before a document, and a label is known up to two months after its own."""
    return Input(name, back=366 + 62, back_years="volatility.years")


def is_in_years_before(period: str, years: int) -> Column:
    """Whether a row's `month` is one that a model for the period may learn from."""
    earliest = F.timestamp_seconds(F.unix_seconds(period) - years * 365 * 86_400)
    return (F.col("month") >= earliest) & (F.col("month") < F.col(period))


def period_of(unit: str, column: str = "available_at") -> Column:
    """The start of the month, quarter or year that contains `column`, in UTC whatever Spark's time zone is."""
    day = F.date_from_unix_date(F.floor(F.unix_seconds(column) / 86_400).cast("int"))
    return F.timestamp_seconds(F.unix_date(F.trunc(day, unit)).cast("long") * 86_400)


def training_rows(periods: DataFrame, labelled: DataFrame, years: int, limit: int, seed: int) -> DataFrame:
    """For each `kind` and `trained_until`, the labelled rows that became known in the `years` before it.

    If there are more than `limit`, a seeded sample of about that many is taken. Later rows do not affect the sample.
    """
    is_usable = is_in_years_before("trained_until", years)
    labelled = labelled.withColumn("month", period_of("month", "known_at"))
    counts = labelled.groupBy("kind", "month").count().join(periods.select(*_PERIOD_KEY).distinct(), "kind", "inner")
    shares = counts.where(is_usable).groupBy(*_PERIOD_KEY).agg((limit / F.sum("count")).alias("share"))
    draw = F.pmod(F.xxhash64("doc_id", F.lit(seed)), F.lit(1 << 30)) / (1 << 30)
    return labelled.join(F.broadcast(shares), "kind", "inner").where(is_usable & (draw < F.col("share")))
