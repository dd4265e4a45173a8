"""A row is one method's mean squared error beside a baseline's, with an interval for the difference."""

from collections.abc import Iterator
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.volatility import HORIZONS, VOLATILITY_ERRORS
from finlake.udfs.volatility.intervals import clustered_interval

_BASELINES = ("price_only", "ridge_prices")


@job(
    VOLATILITY_ERRORS,
    inputs=["documents", "events", "volatility_labels", "volatility_forecasts"],
    unit="table",
    settings=["volatility.test_from", "volatility.test_to"],
    on_request=OnRequest(),
)
def volatility_errors(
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
    weeks = (
        errors.join(baselines, key, "inner")
        .join(tested, "doc_id", "inner")
        .join(documents.select("doc_id", "kind"), "doc_id", "inner")
        .groupBy(*VOLATILITY_ERRORS.key, "week")
        .agg(F.count("*").alias("count"), *(exact_sum(F.col(name)).alias(name) for name in ("error", "baseline_error")))
        .groupBy(*VOLATILITY_ERRORS.key)
        .agg(F.array_sort(F.collect_list(F.struct("week", "count", "error", "baseline_error"))).alias("weeks"))
    )
    return flat_map(weeks, _compared, VOLATILITY_ERRORS.columns)


def _compared(row: Row) -> Iterator[Row]:
    counts, own, others = ([week[name] for week in row["weeks"]] for name in ("count", "error", "baseline_error"))
    low, high = clustered_interval([a - b for a, b in zip(own, others, strict=True)], counts) or (None, None)
    mse, baseline_mse = sum(own) / sum(counts), sum(others) / sum(counts)
    yield row | {
        "horizon": row["horizon"] or None,
        "documents": sum(counts),
        "mse": mse,
        "baseline_mse": baseline_mse,
        "difference": mse - baseline_mse,
        "difference_low": low,
        "difference_high": high,
        "is_better": None if high is None else high < 0,
    }
