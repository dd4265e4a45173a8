"""Returns from users' prices."""

from datetime import date

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

_LONGEST_GAP_DAYS = 10


def daily_returns(prices: DataFrame) -> DataFrame:
    """Add `simple_return`: the vendor's, or else the change in the adjusted or plain close, unless a gap precedes."""
    days = Window.partitionBy("security_id").orderBy("date")
    adjusted, plain = (F.try_divide(name, F.lag(name).over(days)) - 1 for name in ("adj_close", "close"))
    is_adjusted = F.count("adj_close").over(Window.partitionBy("security_id")) > 0
    is_next = F.datediff("date", F.lag("date").over(days)) <= _LONGEST_GAP_DAYS
    derived = F.when(is_next, F.when(is_adjusted, adjusted).otherwise(plain))
    return prices.withColumn("simple_return", F.coalesce("daily_return", derived))


def monthly_returns(prices: DataFrame, months: int, cutoff: date | None) -> DataFrame:
    """One row per security, with its identifiers and its `returns` in the last `months` months."""
    known = prices.where(F.col("date") <= cutoff) if cutoff else prices
    month = F.year("date") * 12 + F.month("date")
    recent = (
        daily_returns(known)
        .crossJoin(known.agg(F.max(month).alias("last_month")))
        .where((month > F.col("last_month") - months) & (F.col("simple_return") > -1))
    )
    identifiers = ("cik", "ticker", "gvkey", "permno")
    compounded = F.round(F.expm1(F.sum(F.log1p("simple_return"))), 6)  # rounding hides the order of the sum
    by_month = recent.groupBy("security_id", month.alias("month")).agg(
        *(F.max_by(name, "date").alias(name) for name in identifiers),
        F.max("date").alias("date"),
        compounded.alias("value"),
    )
    return by_month.groupBy("security_id").agg(
        *(F.max_by(name, "date").alias(name) for name in identifiers),
        F.sort_array(F.collect_list(F.struct("month", "value"))).alias("returns"),
    )
