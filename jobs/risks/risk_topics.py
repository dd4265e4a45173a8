"""A row is one topic of the risk sentences in a sample of reports, which is spread evenly over the firms."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.companies import company_key
from finlake.jobs.common.encoding import Encode
from finlake.jobs.common.fitting import Fit, is_available_by, model_rows, spread_over_firms
from finlake.jobs.drift.samples import in_order
from finlake.jobs.job import Job, always
from finlake.jobs.risks.risk_texts import risk_texts, sentences_of, topic_encoder
from finlake.models.model import Model
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.risks import RISK_SENTENCES, RISK_TOPICS
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SENTENCES
from finlake.udfs.risks.topics import fit_topics

_MOST_REPORTS = 600


@dataclass(frozen=True)
class Trainer:
    model: Model | None
    count: int
    window: int
    seed: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        topics = fit_topics(sentences_of(in_order(rows)), self.count, self.window, self.seed, folder)
        return {"topics": topics} if topics else None


@dataclass(frozen=True)
class Params:
    trainer: Trainer
    cutoff: date | None


def risk_topics(
    documents: DataFrame, sentences: DataFrame, risk_sentences: DataFrame, params: Params, encode: Encode, fit: Fit
) -> DataFrame:
    known = risk_sentences.where(is_available_by(params.cutoff, "known_at"))
    if params.cutoff and known.isEmpty() and not risk_sentences.isEmpty():
        raise UsageError(f"no report's risks were available by risks.cutoff, {params.cutoff}; move it")
    reports = documents.select("doc_id", F.coalesce(company_key(), "doc_id").alias("firm"))
    sample = spread_over_firms(reports.join(known, "doc_id", "left_semi"), _MOST_REPORTS, params.trainer.seed)
    chosen = known.drop("probability").join(sample, "doc_id", "left_semi")
    rows = risk_texts(chosen, sentences, encode, params.trainer.model)
    fitted = fit(params.trainer, rows.where(F.col(REJECT_REASON.name).isNull()))
    shared = {"method": "kmeans" if params.trainer.model else "lda", "cutoff": params.cutoff}
    topics = [topic | shared for topic in (fitted.summary["topics"] if fitted else [])]
    return model_rows(documents, RISK_TOPICS, [(fitted, topics)])


def _params(settings: Settings) -> Params:
    chosen = settings.risks
    return Params(Trainer(topic_encoder(settings), chosen.topics, chosen.window, chosen.seed), chosen.cutoff)


JOB = Job(
    RISK_TOPICS,
    inputs=(DOCUMENTS, SENTENCES, RISK_SENTENCES),
    unit="table",
    version=1,
    build=risk_topics,
    params=_params,
    is_on_request=always,
)
