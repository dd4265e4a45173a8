"""A row is the sentiment model's class probabilities for one sentence."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.coverage import covered_sentences
from finlake.jobs.job import Job, Score
from finlake.models.model import Model, resolve
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS, SENTENCE_SENTIMENT, SENTENCES


@dataclass(frozen=True)
class Params:
    model: Model
    scope: str


def sentence_sentiment(
    documents: DataFrame, sections: DataFrame, sentences: DataFrame, params: Params, score: Score
) -> DataFrame:
    if params.scope == "non_gaap":
        sentences = covered_sentences(documents, sections, sentences)
    return (
        score(sentences.select("doc_id", "start_offset", "text"))
        .withColumns({"model": F.lit(params.model.name), "model_revision": F.lit(params.model.revision)})
        .select(*SENTENCE_SENTIMENT.names)
    )


def _params(settings: Settings) -> Params:
    chosen = settings.sentiment
    return Params(resolve(chosen.model, chosen.revision, chosen.precision, chosen.labels), chosen.scope)


JOB = Job(
    SENTENCE_SENTIMENT,
    inputs=(DOCUMENTS, SECTIONS, SENTENCES),
    unit="document",
    version=1,
    build=sentence_sentiment,
    params=_params,
)
