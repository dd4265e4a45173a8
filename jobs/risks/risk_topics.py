"""A row is one of a year's topics, found in a sample of the year before's reports that is spread over the firms."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.arrow import Row
from finlake.jobs.common.companies import company_key
from finlake.jobs.common.encoding import in_order
from finlake.jobs.common.fitting import Fitted, model_rows, rows_of, spread_over_firms
from finlake.jobs.common.vintages import fit_vintage, window
from finlake.jobs.common.years import year_of
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.risks.risk_passages import ENCODER, TOPIC_ENCODER, reports, risk_texts, sentences_of
from finlake.models.model import Model
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.risks import RISK_TOPICS
from finlake.store.paths import local_copy
from finlake.udfs.numbering import continued
from finlake.udfs.risks.topics import fit_topics, load_topics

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
    inputs=[window("documents"), window("sentences"), window("risk_sentences")],
    unit="vintage",
    whole_if="risks.cutoff",
    continues=True,
    version=2,
    settings=["risks.topics", "risks.window", "risks.cutoff", "risks.seed"],
    models=[TOPIC_ENCODER],
    on_request=OnRequest(),
)
def risk_topics(documents: DataFrame, sentences: DataFrame, risk_sentences: DataFrame, context: Context) -> DataFrame:
    """A vintage dates from the year's first report, even one without risk sentences: it may yet be given some."""
    cutoff, firm = context.settings.risks.cutoff, F.coalesce(company_key(), "doc_id").alias("firm")
    texts = reports(documents).select("doc_id", firm, year_of(), "available_at")
    if not (vintage := fit_vintage(texts, partial(_fitted, context, sentences, risk_sentences), context.year, cutoff)):
        return rows_of(context, RISK_TOPICS)
    shared = vintage.row | {"method": "kmeans" if ENCODER in context.models else "lda"}
    return model_rows(
        context, RISK_TOPICS, [(vintage.model, [row | shared for row in _numbered(context, vintage.model)])]
    )


def _fitted(context: Context, sentences: DataFrame, risk_sentences: DataFrame, texts: DataFrame) -> Fitted | None:
    risks, known = context.settings.risks, texts.join(risk_sentences, "doc_id", "left_semi")
    if risks.cutoff and known.isEmpty() and not risk_sentences.isEmpty():
        raise UsageError(f"no report's risks were available by risks.cutoff, {risks.cutoff}; set a later date")
    sample = spread_over_firms(known, _MAX_REPORTS, risks.seed)
    sampled = risk_sentences.select("doc_id", "start_offset", "sentence_no").join(sample, "doc_id", "left_semi")
    rows = risk_texts(sampled, sentences, context).where(F.col(REJECT_REASON.name).isNull())
    return context.fit(Trainer(context.models.get(ENCODER), risks.topics, risks.window, risks.seed), rows)


def _numbered(context: Context, fitted: Fitted) -> list[Row]:
    """A topic that resembles one of the year before takes its number."""
    topics = fitted.summary["topics"]
    numbers, highest = [topic["size_rank"] for topic in topics], 0
    if earlier := context.previous.orderBy("size_rank").collect() if context.previous else []:
        now, then = (
            load_topics(local_copy(context.fitted_models / name))
            for name in (fitted.fingerprint, earlier[0].fingerprint)
        )
        highest = earlier[0].highest_number
        numbers = continued(now.likeness(then), [row.topic for row in earlier], highest, now.least_likeness)
    shared = {"highest_number": max(highest, *numbers)}
    return [topic | shared | {"topic": number} for topic, number in zip(topics, numbers, strict=True)]
