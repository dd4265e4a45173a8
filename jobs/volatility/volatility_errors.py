"""A row is one method's mean squared error beside a baseline's, with an interval for the difference."""

from collections.abc import Iterator
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.days import month_of
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.volatility import HORIZONS, VOLATILITY_ERRORS, VOLATILITY_MONTHLY_ERRORS
from finlake.udfs.volatility.intervals import overlap_interval

_BASELINES = ("price_only", "ridge_prices")
_WEEKLY = ("week", "count", "error", "baseline_error")


@job(
    VOLATILITY_MONTHLY_ERRORS,
    inputs=["documents", "events", "volatility_labels", "volatility_forecasts"],
    unit="month",
    settings=["volatility.test_from", "volatility.test_to"],
    on_request=OnRequest(),
)
def volatility_monthly_errors(
    documents: DataFrame,
    events: DataFrame,
    volatility_labels: DataFrame,
    volatility_forecasts: DataFrame,
    context: Context,
) -> DataFrame:
    first = context.settings.volatility.test_from or date(1900, 1, 1)
    last = context.settings.volatility.test_to or date.max
    key = ["doc_id", "horizon"]
    defaults = volatility_forecasts.where("is_default").withColumn("method", F.lit("default"))
    scored = volatility_forecasts.union(defaults).join(volatility_labels, key, "inner")
    error = ((F.col("forecast") - F.col("log_volatility")) ** 2).alias("error")
    errors = scored.where(F.col("log_volatility").isNotNull()).select(*key, "method", error)
    means = errors.groupBy("doc_id", "method").agg(
        (exact_sum(F.col("error")) / len(HORIZONS)).alias("error"), F.count("*").alias("horizons")
    )
    errors = errors.union(means.where(F.col("horizons") == len(HORIZONS)).select("doc_id", F.lit(0), "method", "error"))
    baselines = errors.where(F.col("method").isin(*_BASELINES)).toDF(*key, "baseline", "baseline_error")
    # The documents of one week share the market's shocks.
    tested = events.where(F.col("event_day").between(first, last)).select(
        "doc_id", F.trunc("event_day", "week").alias("week")
    )
    return (
        errors.join(baselines, key, "inner")
        .join(tested, "doc_id", "inner")
        .join(documents.select("doc_id", "kind", month_of().alias("month")), "doc_id", "inner")
        .withColumn("horizon", F.nullif("horizon", F.lit(0)))
        .groupBy(*VOLATILITY_MONTHLY_ERRORS.key)
        .agg(F.count("*").alias("documents"), *_sums())
    )


@job(VOLATILITY_ERRORS, inputs=["volatility_monthly_errors"], unit="table", version=2, on_request=OnRequest())
def volatility_errors(volatility_monthly_errors: DataFrame, context: Context) -> DataFrame:
    weeks = (
        volatility_monthly_errors.groupBy(*VOLATILITY_ERRORS.key, "week")
        .agg(F.sum("documents").alias("count"), *_sums())
        .groupBy(*VOLATILITY_ERRORS.key)
        .agg(F.array_sort(F.collect_list(F.struct(*_WEEKLY))).alias("weeks"))
    )
    return flat_map(weeks, _compared, VOLATILITY_ERRORS.columns)


def _sums() -> list[Column]:
    return [exact_sum(F.col(name)).alias(name) for name in ("error", "baseline_error")]


def _compared(row: Row) -> Iterator[Row]:
    weeks, counts, own, others = ([week[name] for week in row["weeks"]] for name in _WEEKLY)
    differences = [a - b for a, b in zip(own, others, strict=True)]
    low, high = overlap_interval(weeks, differences, counts, row["horizon"] or max(HORIZONS)) or (None, None)
    mse, baseline_mse = sum(own) / sum(counts), sum(others) / sum(counts)
    yield row | {
        "documents": sum(counts),
        "mse": mse,
        "baseline_mse": baseline_mse,
        "difference": mse - baseline_mse,
        "difference_low": low,
        "difference_high": high,
        "is_better": None if high is None else high < 0,
    }
