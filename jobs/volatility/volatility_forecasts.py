"""A row is one method's forecast of a document's volatility, by a model that saw only labels known before it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, Input, OnRequest, job
from finlake.jobs.volatility.numeral_forecasts import numeral_forecasts
from finlake.jobs.volatility.walk_forward import period_of, training_rows
from finlake.schemas.settings import VolatilitySettings
from finlake.schemas.volatility import HORIZONS, VOLATILITY_FORECASTS
from finlake.udfs.volatility.regressions import NEEDED, forecasts

_MAX_TRAINING_DOCUMENTS = 20_000
_FALLBACK_ORDER = ["price_only", "ridge_prices", "ridge", "past"]
"""The order of preference among methods with too few past errors to be ranked. The transformers come last."""


@job(
    VOLATILITY_FORECASTS,
    inputs=[
        "documents",
        "features",
        "volatility_labels",
        "volatility_paths",
        Input("numeral_vectors", "if_cheap"),
        Input("numeral_attachments", "if_cheap"),
    ],
    unit="table",
    settings=[
        "volatility.refit",
        "volatility.transformer_refit",
        "volatility.years",
        "volatility.min_documents",
        "volatility.default",
        "volatility.seed",
        "numerals.precision",
    ],
    on_request=OnRequest(),
)
def volatility_forecasts(
    documents: DataFrame,
    features: DataFrame,
    volatility_labels: DataFrame,
    volatility_paths: DataFrame,
    numeral_vectors: DataFrame,
    numeral_attachments: DataFrame,
    context: Context,
) -> DataFrame:
    settings, placed = context.settings.volatility, features.where(F.col("timing").isNotNull())
    wanted = placed.where(F.col("cik").isNotNull() | F.col("ticker").isNotNull())
    labels = volatility_labels.where(F.col("log_volatility").isNotNull())
    rows = _linear(wanted, labels, settings).unionByName(_past(wanted), allowMissingColumns=True)
    dated = wanted.select("doc_id", "kind", "available_at")
    for suffix, vectors, name in (
        ("", numeral_attachments, "fingerprint"),
        ("_base", numeral_vectors, "model_revision"),
    ):
        if not vectors.isEmpty():
            vectors = vectors.withColumn("encoder", F.concat(name, F.lit(context.settings.numerals.precision)))
            texts = dated.join(documents.select("doc_id", "digest"), "doc_id", "inner")
            rows = rows.unionByName(numeral_forecasts(texts, vectors, volatility_paths, suffix, context))
    rows = rows.join(dated, "doc_id", "inner").localCheckpoint(False)  # it is read three times
    return _with_default(rows, labels, settings).select(*VOLATILITY_FORECASTS.names)


def _past(wanted: DataFrame) -> DataFrame:
    pairs = (F.struct(F.lit(n).alias("horizon"), F.col(f"past_volatility_{n}").alias("forecast")) for n in HORIZONS)
    rows = wanted.select("doc_id", F.lit("past").alias("method"), F.inline(F.array(*pairs)))
    return rows.where(F.col("forecast").isNotNull())


def _linear(wanted: DataFrame, labels: DataFrame, settings: VolatilitySettings) -> DataFrame:
    inputs = wanted.select("doc_id", "kind", *NEEDED, period_of(settings.refit).alias("trained_until"))
    known = labels.groupBy("doc_id").agg(
        F.min("known_at").alias("known_at"),
        F.collect_list(F.struct("horizon", "log_volatility", "known_at")).alias("labels"),
    )
    labelled = inputs.drop("trained_until").join(known, "doc_id", "inner")
    trained = training_rows(inputs, labelled, settings.years, _MAX_TRAINING_DOCUMENTS, settings.seed)
    is_known = F.filter("labels", lambda label: label["known_at"] < F.col("trained_until"))
    by_horizon = F.map_from_arrays(is_known["horizon"], is_known["log_volatility"])
    trained = trained.select(
        *inputs.columns, *(F.try_element_at(by_horizon, F.lit(n)).alias(f"y{n}") for n in HORIZONS)
    )
    regress = partial(_regressions, settings.min_documents)
    return per_group(["kind", "trained_until"], regress, VOLATILITY_FORECASTS.columns, inputs, trained)


def _regressions(min_documents: int, wanted: pa.Table, trained: pa.Table) -> Iterator[Row]:
    trained, documents = trained.sort_by("doc_id"), wanted.select(["doc_id", "trained_until"]).to_pylist()
    for horizon in HORIZONS:
        own = trained.filter(trained[f"y{horizon}"].is_valid())
        if len(own) < min_documents:
            continue
        for method, values in forecasts(own, own[f"y{horizon}"].to_numpy(), wanted).items():
            shared = {"horizon": horizon, "method": method, "trained_on": len(own)}
            yield from (documents[n] | shared | {"forecast": values[n]} for n in np.flatnonzero(np.isfinite(values)))


def _with_default(rows: DataFrame, labels: DataFrame, settings: VolatilitySettings) -> DataFrame:
    """Add `is_default`, for the method with the lowest mean error relative to `price_only` on labels known by then."""
    key, error = ["doc_id", "horizon"], (F.col("forecast") - F.col("log_volatility")) ** 2
    scored = rows.join(labels, key, "inner").withColumn("error", error)
    baseline = scored.where(F.col("method") == "price_only").select(*key, F.col("error").alias("baseline"))
    months = (
        scored.join(baseline, key, "inner")
        .groupBy("kind", "method", period_of("month", "known_at").alias("month"))
        .agg(exact_sum(F.col("error") - F.col("baseline")).alias("loss"), F.count("*").alias("labels"))
    )
    rows = rows.withColumn("period", period_of(settings.refit))
    records = (
        months.join(rows.select("kind", "period").distinct(), "kind", "inner")
        .where(F.col("month") < F.col("period"))
        .groupBy("kind", "method", "period")
        .agg((exact_sum(F.col("loss")) / F.sum("labels")).alias("record"), F.sum("labels").alias("labels"))
        .where(F.col("labels") >= settings.min_documents * len(HORIZONS))
    )
    untried = F.nullif(F.array_position(F.lit(_FALLBACK_ORDER), F.col("method")), F.lit(0))
    best_first = Window.partitionBy(*key).orderBy(
        F.col("method") != (settings.default or ""), F.asc_nulls_last("record"), untried.asc_nulls_last(), "method"
    )
    ranked = rows.join(F.broadcast(records), ["kind", "method", "period"], "left")
    return ranked.withColumn("is_default", F.row_number().over(best_first) == 1)
