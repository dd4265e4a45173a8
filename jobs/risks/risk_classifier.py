"""The row describes the classifier of risk sentences, which is trained on Item 1A membership and on users' labels."""

import zlib
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.companies import agreed
from finlake.jobs.common.encoding import matrix
from finlake.jobs.common.fitting import is_available_by, model_rows
from finlake.jobs.job import Context, OnRequest, job, optional
from finlake.jobs.risks.risk_passages import ENCODER, PASSAGE, drawn, report_sentences, with_vectors, wording
from finlake.models.model import Model
from finlake.schemas.risks import RISK_CLASSIFIER

_PASSAGES_PER_CLASS = 1000
_MAX_LABELLED_PASSAGES = 20_000
_MIN_SENTENCES_PER_CLASS = 10
_MAX_USER_LABEL_WEIGHT = 10


@dataclass(frozen=True)
class Trainer:
    model: Model
    seed: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        """Train the classifier. Users' labels are few, so together they may weigh as much as all other sentences."""
        from finlake.models.risk_classifier import Passage, train

        rows = rows.sort_by([(name, "ascending") for name in (*PASSAGE, "start_offset")])
        targets = rows["target"].cast(pa.float64()).to_numpy()
        is_users = rows["is_users"].to_numpy()
        risks, others, users = int((targets == 1).sum()), int((targets == 0).sum()), int(is_users.sum())
        if min(risks, others) < _MIN_SENTENCES_PER_CLASS:
            return None
        weight = np.clip((risks + others - users) / max(1, users), 1, _MAX_USER_LABEL_WEIGHT)
        columns = matrix(rows["vector"]), np.nan_to_num(targets), np.where(is_users, weight, np.isfinite(targets))
        keys = list(zip(*(rows[name].to_pylist() for name in PASSAGE), strict=True))
        starts = [number for number in range(1, len(keys)) if keys[number] != keys[number - 1]]
        parts = zip([0, *starts], *(np.split(each, starts) for each in columns), strict=True)
        # Shuffle by document, so that the held-out passages are mostly of reports that training never saw.
        ordered = sorted(parts, key=lambda part: zlib.crc32(f"{self.seed} {keys[part[0]][0]}".encode()))
        passages = [Passage(*part[1:]) for part in ordered if part[-1].any()]
        held = max(1, len(passages) // 7)
        scores = train(passages[held:], passages[:held], self.seed, folder)
        return scores | {"risk_sentences": risks, "other_sentences": others, "user_labels": users}


@job(
    RISK_CLASSIFIER,
    inputs=["documents", "sections", "sentences", optional("risk_labels", when="risks.uses_labels")],
    unit="table",
    settings=["risks.train_on", "risks.cutoff", "risks.seed"],
    models=[ENCODER],
    on_request=OnRequest(),
)
def risk_classifier(
    documents: DataFrame, sections: DataFrame, sentences: DataFrame, risk_labels: DataFrame, context: Context
) -> DataFrame:
    settings, model = context.settings.risks, context.models[ENCODER]
    if risk_labels.isEmpty() and sentences.where(~F.col("topic").eqNullSafe("risk_factors")).isEmpty():
        return model_rows(context, RISK_CLASSIFIER, [])  # every sentence is in a risk section
    labels = risk_labels.groupBy(wording()).agg(agreed(F.col("is_risk")).alias("label"), F.min("text").alias("text"))
    labels = labels.where(F.col("label").isNotNull())
    known = report_sentences(documents.where(is_available_by(settings.cutoff)), sections, sentences)
    uses_sections = F.col("has_section") & F.lit(settings.train_on != "labels")
    marked = known.select("*", wording()).join(labels.drop("text"), "wording", "left")
    marked = marked.withColumn("target", F.coalesce("label", F.when(uses_sections, F.col("is_in_section"))))
    # Each label is used once: in the first passage that has its sentence, or by itself if the lake has no such passage.
    # A label whose sentence appears only in reports after the cut-off must not be used at all.
    first = F.min(F.struct(*PASSAGE)).alias("first")
    found = marked.where(F.col("label").isNotNull()).groupBy("wording").agg(first)
    written = sentences.select(wording()) if settings.cutoff else found.select("wording")
    alone = labels.join(written, "wording", "left_anti").select(
        F.col("wording").cast("string").alias("doc_id"),
        *(F.lit(0).alias(name) for name in ("passage_no", "start_offset")),
        *("text", "label", F.col("label").alias("target"), F.timestamp_seconds(F.lit(0)).alias("available_at")),
    )
    inside = F.col("is_in_section")
    keys = [
        *(drawn(known.where(uses_sections & each), _PASSAGES_PER_CLASS, settings.seed) for each in (inside, ~inside)),
        drawn(found.select("first.*").union(alone.select(*PASSAGE)), _MAX_LABELLED_PASSAGES, settings.seed),
    ]
    rows = marked.select(*alone.columns).union(alone).join(reduce(DataFrame.union, keys), PASSAGE, "left_semi")
    rows = rows.withColumn("is_users", F.col("label").isNotNull()).withColumnRenamed("available_at", "known_at")
    fitted = context.fit(Trainer(model, settings.seed), with_vectors(context, rows))
    row = {"model": model.name, "model_revision": model.revision, "cutoff": settings.cutoff}
    return model_rows(context, RISK_CLASSIFIER, [(fitted, [row])])
