"""A row is one method's forecast, marked as the default if that method had done best until then."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.volatility.walk_forward import is_in_years_before, past_years, period_of
from finlake.schemas.volatility import HORIZONS, VOLATILITY_FORECASTS

_FALLBACK_ORDER = ["price_only", "ridge_prices", "ridge", "past"]
"""The order of preference among methods with too few past errors to be ranked. The transformers come last."""


@job(
    VOLATILITY_FORECASTS,
    inputs=[*map(past_years, ("documents", "volatility_candidates", "volatility_labels"))],
    unit="document",
    settings=["volatility.refit", "volatility.years", "volatility.min_documents", "volatility.default"],
    on_request=OnRequest(),
)
def volatility_forecasts(
    documents: DataFrame, volatility_candidates: DataFrame, volatility_labels: DataFrame, context: Context
) -> DataFrame:
    """The default has the lowest mean error relative to `price_only`, on the labels of the years before the period."""
    settings, labels = context.settings.volatility, volatility_labels.where(F.col("log_volatility").isNotNull())
    rows = volatility_candidates.join(documents.select("doc_id", "kind", "available_at"), "doc_id", "inner")
    key, error = ["doc_id", "horizon"], (F.col("forecast") - F.col("log_volatility")) ** 2
    scored = rows.join(labels, key, "inner").withColumn("error", error)
    baseline = scored.where(F.col("method") == "price_only").select(*key, F.col("error").alias("baseline"))
    months = (
        scored.join(baseline, key, "inner")
        .groupBy("kind", "method", period_of("month", "known_at").alias("month"))
        .agg(exact_sum(F.col("error") - F.col("baseline")).alias("loss"), F.count("*").alias("labels"))
    )
    rows = context.only_due(rows).withColumn("period", period_of(settings.refit))
    records = (
        months.join(rows.select("kind", "period").distinct(), "kind", "inner")
        .where(is_in_years_before("period", settings.years))
        .groupBy("kind", "method", "period")
        .agg((exact_sum(F.col("loss")) / F.sum("labels")).alias("record"), F.sum("labels").alias("labels"))
        .where(F.col("labels") >= settings.min_documents * len(HORIZONS))
    )
    untried = F.nullif(F.array_position(F.lit(_FALLBACK_ORDER), F.col("method")), F.lit(0))
    best_first = Window.partitionBy(*key).orderBy(
        F.col("method") != (settings.default or ""), F.asc_nulls_last("record"), untried.asc_nulls_last(), "method"
    )
    ranked = rows.join(F.broadcast(records), ["kind", "method", "period"], "left")
    return ranked.withColumn("is_default", F.row_number().over(best_first) == 1).select(*VOLATILITY_FORECASTS.names)
