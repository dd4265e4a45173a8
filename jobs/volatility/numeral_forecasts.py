"""Forecasts by the transformer over a document's numeral vectors, fitted again at the start of each period."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Context
from finlake.jobs.volatility.walk_forward import period_of, training_rows
from finlake.schemas.volatility import VOLATILITY_CANDIDATES
from finlake.store.paths import AnyPath, local_copy

_HEADS = ("discrete", "continuous")
_MAX_NUMERALS_PER_DOCUMENT = 200
_MAX_TRAINING_DOCUMENTS = 1000


@dataclass(frozen=True)
class Trainer:
    least: int
    seed: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        from finlake.models.volatility import train

        rows = rows.sort_by([("known_at", "ascending"), ("doc_id", "ascending")])
        if len(rows) < self.least or not (widths := rows["width"].drop_null()):
            return None
        documents = [each.values.to_numpy() for each in rows["vector"]]
        paths = np.array(rows["log_volatilities"].to_pylist(), float)
        for head in _HEADS:
            train(documents, widths[0].as_py(), paths, head, self.seed, folder)
        return {"trained_on": len(rows)}


def numeral_forecasts(
    texts: DataFrame, vectors: DataFrame, paths: DataFrame, suffix: str, context: Context
) -> DataFrame:
    """Forecast those `texts` that are due. They need `kind`, `available_at` and `digest`. `vectors` needs `encoder`."""
    settings = context.settings.volatility
    wanted = context.only_due(texts).withColumn("trained_until", period_of(settings.transformer_refit))
    documents = _by_document(context.only_due(vectors))
    labelled = texts.join(paths.where(F.col("known_at").isNotNull()), "doc_id", "inner")
    training = training_rows(wanted, labelled, settings.years, _MAX_TRAINING_DOCUMENTS, settings.seed)
    second = F.unix_seconds("trained_until")
    periods = training.groupBy("kind", second).count().where(F.col("count") >= settings.min_documents).collect()
    fits = []
    for kind, start, _ in sorted(periods):
        rows = training.where((F.col("kind") == kind) & (second == start))
        rows = rows.select("doc_id", "digest", "log_volatilities", "known_at")
        own = _by_document(vectors.join(rows, "doc_id", "left_semi"))
        if fitted := context.fit(Trainer(settings.min_documents, settings.seed), _with_vectors(rows, own)):
            fits.append((kind, start, fitted.fingerprint, fitted.summary["trained_on"]))
    known = wanted.sparkSession.createDataFrame(fits, "kind string, second long, fingerprint string, trained_on int")
    covered = wanted.withColumn("second", second).join(F.broadcast(known), ["kind", "second"], "inner")
    return flat_map(
        _with_vectors(covered, documents),
        partial(_forecasts, context.fitted_models, suffix),
        VOLATILITY_CANDIDATES.columns,
    )


def _by_document(vectors: DataFrame) -> DataFrame:
    """One row per document, with the vectors of its first numerals concatenated."""
    place = F.row_number().over(Window.partitionBy("doc_id").orderBy("start_offset"))
    in_order = F.array_sort(F.collect_list(F.struct("start_offset", "vector")))
    return (
        vectors.withColumn("place", place)
        .where(F.col("place") <= _MAX_NUMERALS_PER_DOCUMENT)
        .groupBy("doc_id")
        .agg(
            F.flatten(in_order["vector"]).alias("vector"),
            in_order["start_offset"].alias("offsets"),
            F.max(F.size("vector")).alias("width"),
            F.max("encoder").alias("encoder"),
        )
    )


def _with_vectors(rows: DataFrame, documents: DataFrame) -> DataFrame:
    return rows.join(documents, "doc_id", "left").withColumn("vector", F.coalesce("vector", F.array()))


def _forecasts(models: AnyPath, suffix: str, document: Row) -> Iterator[Row]:
    from finlake.models.volatility import forecast

    shared = {name: document[name] for name in ("doc_id", "trained_until", "trained_on")}
    for head in _HEADS:
        for horizon, value in forecast(
            local_copy(models / document["fingerprint"]), head, np.array(document["vector"])
        ).items():
            yield shared | {"horizon": horizon, "method": f"gna_{head}{suffix}", "forecast": value}
