"""A row is how much one report says on one topic."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import in_order, rejects_among
from finlake.jobs.common.fitting import later
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.risks.risk_passages import TOPIC_ENCODER, risk_texts, sentences_of
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.risks import RISK_PROFILES
from finlake.store.paths import AnyPath, local_copy
from finlake.udfs.risks.topics import load_topics


@job(
    RISK_PROFILES,
    inputs=["sentences", "risk_sentences", "risk_topics"],
    unit="document",
    models=[TOPIC_ENCODER],
    on_request=OnRequest(),
)
def risk_profiles(
    sentences: DataFrame, risk_sentences: DataFrame, risk_topics: DataFrame, context: Context
) -> DataFrame:
    fitted = risk_topics.select("fingerprint", F.col("known_at").alias("fitted_at")).distinct()
    dated = risk_sentences.crossJoin(F.broadcast(fitted)).withColumn("known_at", later("known_at", "fitted_at"))
    rows = risk_texts(dated, sentences, context)
    return per_group(
        ["doc_id"], partial(_profile, context.fitted_models), (*RISK_PROFILES.columns, REJECT_REASON), rows
    )


def _profile(models: AnyPath, report: pa.Table) -> Iterator[Row]:
    yield from rejects_among(report)
    if not len(report := in_order(report.filter(report[REJECT_REASON.name].is_null()))):
        return
    labels, fits = load_topics(local_copy(models / report["fingerprint"][0].as_py())).assign(sentences_of(report))
    shared = {name: report[name][0].as_py() for name in ("doc_id", "origin", "known_at")}
    for label in np.unique(labels[labels >= 0]).tolist():
        own = np.flatnonzero(labels == label)
        best = int(own[fits[own].argmax()])
        example = {"example_offset": report["start_offset"][best].as_py(), "typicality": float(fits[best])}
        yield shared | example | {"topic": label + 1, "sentences": len(own), "share": len(own) / len(report)}
