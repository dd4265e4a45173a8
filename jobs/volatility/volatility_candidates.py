"""A row is one method's forecast of a document's volatility, by a model that saw only labels known before it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.volatility.numeral_forecasts import numeral_forecasts
from finlake.jobs.volatility.walk_forward import past_years, period_of, training_rows
from finlake.schemas.settings import VolatilitySettings
from finlake.schemas.volatility import HORIZONS, PRICE_CONTEXT, VOLATILITY_CANDIDATES
from finlake.udfs.volatility.regressions import NEEDED, forecasts

_MAX_TRAINING_DOCUMENTS = 20_000


@job(
    VOLATILITY_CANDIDATES,
    inputs=[
        *map(past_years, ("documents", "features", "price_context", "volatility_labels", "volatility_paths")),
        replace(past_years("numeral_vectors"), need="if_cheap"),
        replace(past_years("numeral_attachments"), need="if_cheap"),
    ],
    unit="document",
    version=3,
    settings=[
        "volatility.refit",
        "volatility.transformer_refit",
        "volatility.years",
        "volatility.min_documents",
        "volatility.seed",
        "numerals.precision",
    ],
    on_request=OnRequest(),
    fits=True,
)
def volatility_candidates(
    documents: DataFrame,
    features: DataFrame,
    price_context: DataFrame,
    volatility_labels: DataFrame,
    volatility_paths: DataFrame,
    numeral_vectors: DataFrame,
    numeral_attachments: DataFrame,
    context: Context,
) -> DataFrame:
    settings, placed = context.settings.volatility, features.where(F.col("timing").isNotNull())
    known = placed.where(F.col("cik").isNotNull() | F.col("ticker").isNotNull())
    known = known.join(price_context.select(*PRICE_CONTEXT.names), "doc_id", "left")
    wanted = context.only_due(known)
    labels = volatility_labels.where(F.col("log_volatility").isNotNull())
    rows = _linear(wanted, known, labels, settings).unionByName(_past(wanted), allowMissingColumns=True)
    texts = known.select("doc_id", "kind", "available_at").join(documents.select("doc_id", "digest"), "doc_id", "inner")
    for suffix, vectors, name in (
        ("", numeral_attachments, "fingerprint"),
        ("_base", numeral_vectors, "model_revision"),
    ):
        if not vectors.isEmpty():
            vectors = vectors.withColumn("encoder", F.concat(name, F.lit(context.settings.numerals.precision)))
            rows = rows.unionByName(numeral_forecasts(texts, vectors, volatility_paths, suffix, context))
    return rows.select(*VOLATILITY_CANDIDATES.names)


def _past(wanted: DataFrame) -> DataFrame:
    pairs = (F.struct(F.lit(n).alias("horizon"), F.col(f"past_volatility_{n}").alias("forecast")) for n in HORIZONS)
    rows = wanted.select("doc_id", F.lit("past").alias("method"), F.inline(F.array(*pairs)))
    return rows.where(F.col("forecast").isNotNull())


def _linear(wanted: DataFrame, past: DataFrame, labels: DataFrame, settings: VolatilitySettings) -> DataFrame:
    inputs = wanted.select("doc_id", "kind", *NEEDED, period_of(settings.refit).alias("trained_until"))
    known = labels.groupBy("doc_id").agg(
        F.min("known_at").alias("known_at"),
        F.collect_list(F.struct("horizon", "log_volatility", "known_at")).alias("labels"),
    )
    labelled = past.select("doc_id", "kind", *NEEDED).join(known, "doc_id", "inner")
    trained = training_rows(inputs, labelled, settings.years, _MAX_TRAINING_DOCUMENTS, settings.seed)
    is_known = F.filter("labels", lambda label: label["known_at"] < F.col("trained_until"))
    by_horizon = F.map_from_arrays(is_known["horizon"], is_known["log_volatility"])
    trained = trained.select(
        *inputs.columns, *(F.try_element_at(by_horizon, F.lit(n)).alias(f"y{n}") for n in HORIZONS)
    )
    regress = partial(_regressions, settings.min_documents)
    return per_group(["kind", "trained_until"], regress, VOLATILITY_CANDIDATES.columns, inputs, trained)


def _regressions(min_documents: int, wanted: pa.Table, trained: pa.Table) -> Iterator[Row]:
    trained, documents = trained.sort_by("doc_id"), wanted.select(["doc_id", "trained_until"]).to_pylist()
    for horizon in HORIZONS:
        own = trained.filter(trained[f"y{horizon}"].is_valid())
        if len(own) < min_documents:
            continue
        for method, values in forecasts(own, own[f"y{horizon}"].to_numpy(), wanted).items():
            shared = {"horizon": horizon, "method": method, "trained_on": len(own)}
            yield from (documents[n] | shared | {"forecast": values[n]} for n in np.flatnonzero(np.isfinite(values)))
