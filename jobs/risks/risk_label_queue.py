"""A row is a sentence of one of the passages that a dropout committee is most divided on."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import in_order, matrix
from finlake.jobs.common.fitting import is_available_by
from finlake.jobs.context import Context
from finlake.jobs.job import OnRequest, job, optional
from finlake.jobs.risks.risk_passages import (
    ENCODER,
    PASSAGE,
    drawn,
    report_sentences,
    with_vectors,
    wording,
)
from finlake.schemas.risks import RISK_CLASSIFIER, RISK_LABEL_QUEUE, RISK_LABELS
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Column
from finlake.schemas.text import SECTIONS, SENTENCES
from finlake.store.paths import AnyPath, local_copy

_POOL, _LISTED = 2000, 100
_FURTHER = (Column("passage_no", "integer", ""), Column("margin", "double", ""))


@job(
    RISK_LABEL_QUEUE,
    inputs=[DOCUMENTS, SECTIONS, SENTENCES, optional(RISK_LABELS), RISK_CLASSIFIER],
    unit="table",
    settings=["risks.cutoff", "risks.seed"],
    models=[ENCODER],
    on_request=OnRequest(),
)
def risk_label_queue(
    documents: DataFrame,
    sections: DataFrame,
    sentences: DataFrame,
    risk_labels: DataFrame,
    risk_classifier: DataFrame,
    context: Context,
) -> DataFrame:
    """From a sample of the passages without a label, those of reports without a risk section first."""
    chosen = context.settings.risks
    every = report_sentences(documents.where(is_available_by(chosen.cutoff)), sections, sentences)
    labelled = every.select(*PASSAGE, wording()).join(risk_labels.select(wording()), "wording", "left_semi")
    unlabelled = every.join(labelled, PASSAGE, "left_anti")
    if risk_classifier.isEmpty():  # the first round of a lake without risk sections has no committee yet
        some = every.join(drawn(unlabelled, _LISTED, chosen.seed, "has_section"), PASSAGE, "left_semi")
        unknown = {name: F.lit(None).cast("double") for name in ("uncertainty", "risk_votes")}
        filled = unknown | {"rank": F.dense_rank().over(Window.orderBy(*PASSAGE)), "label": F.lit(None).cast("boolean")}
        return some.withColumns(filled).select(*RISK_LABEL_QUEUE.names)
    pool = drawn(unlabelled, _POOL, chosen.seed, "has_section")
    rows = every.join(pool, PASSAGE, "left_semi").crossJoin(F.broadcast(risk_classifier.select("fingerprint")))
    columns = (*RISK_LABEL_QUEUE.columns, *_FURTHER)
    voted = per_group(
        PASSAGE, partial(_voted, context.fitted_models, chosen.seed), columns, with_vectors(context, rows)
    )
    rank = F.dense_rank().over(Window.orderBy(F.desc("uncertainty"), "margin", *PASSAGE))  # the pool is bounded
    return voted.withColumn("rank", rank).where(F.col("rank") <= _LISTED).select(*RISK_LABEL_QUEUE.names)


def _voted(models: AnyPath, seed: int, passage: pa.Table) -> Iterator[Row]:
    """Votes often tie, so the probabilities' distance from a half decides then."""
    from finlake.models.risk_classifier import probabilities, votes

    passage, folder = in_order(passage), local_copy(models / passage["fingerprint"][0].as_py())
    vectors = matrix(passage["vector"])
    shares, margin = votes(folder, vectors, seed), np.abs(probabilities(folder, [vectors]) - 0.5).mean()
    shared = {"uncertainty": round(float(1 - 2 * np.abs(shares - 0.5).mean()), 9), "margin": float(margin)}
    for row, share in zip(passage.drop_columns("vector").to_pylist(), shares.tolist(), strict=True):
        yield row | shared | {"risk_votes": share}
