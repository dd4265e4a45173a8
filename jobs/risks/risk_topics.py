"""A row is one topic of the risk sentences in a sample of reports, which is spread evenly over the firms."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.companies import company_key
from finlake.jobs.common.encoding import in_order
from finlake.jobs.common.fitting import is_available_by, model_rows, spread_over_firms
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.risks.risk_passages import ENCODER, TOPIC_ENCODER, risk_texts, sentences_of
from finlake.models.model import Model
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.risks import RISK_TOPICS
from finlake.udfs.risks.topics import fit_topics

_MAX_REPORTS = 600


@dataclass(frozen=True)
class Trainer:
    model: Model | None
    count: int
    window: int
    seed: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        topics = fit_topics(sentences_of(in_order(rows)), self.count, self.window, self.seed, folder)
        return {"topics": topics} if topics else None


@job(
    RISK_TOPICS,
    inputs=["documents", "sentences", "risk_sentences"],
    unit="table",
    settings=["risks.topics", "risks.window", "risks.cutoff", "risks.seed"],
    models=[TOPIC_ENCODER],
    on_request=OnRequest(),
)
def risk_topics(documents: DataFrame, sentences: DataFrame, risk_sentences: DataFrame, context: Context) -> DataFrame:
    risks = context.settings.risks
    trainer = Trainer(context.models.get(ENCODER), risks.topics, risks.window, risks.seed)
    known = risk_sentences.where(is_available_by(risks.cutoff, "known_at"))
    if risks.cutoff and known.isEmpty() and not risk_sentences.isEmpty():
        raise UsageError(f"no report's risks were available by risks.cutoff, {risks.cutoff}; set a later date")
    reports = documents.select("doc_id", F.coalesce(company_key(), "doc_id").alias("firm"))
    sample = spread_over_firms(reports.join(known, "doc_id", "left_semi"), _MAX_REPORTS, trainer.seed)
    sampled = known.drop("probability").join(sample, "doc_id", "left_semi")
    rows = risk_texts(sampled, sentences, context)
    fitted = context.fit(trainer, rows.where(F.col(REJECT_REASON.name).isNull()))
    shared = {"method": "kmeans" if trainer.model else "lda", "cutoff": risks.cutoff}
    topics = [topic | shared for topic in (fitted.summary["topics"] if fitted else [])]
    return model_rows(context, RISK_TOPICS, [(fitted, topics)])
