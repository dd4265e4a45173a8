"""A row is the sentiment model's class probabilities for one sentence."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.encoding import Encode, encoded
from finlake.jobs.job import Job
from finlake.jobs.tone.coverage import covered_sentences
from finlake.models.model import CLASSES, Model
from finlake.models.roles import classifier
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS, SENTENCE_SENTIMENT, SENTENCES


@dataclass(frozen=True)
class Params:
    model: Model
    scope: str


def sentence_sentiment(
    documents: DataFrame, sections: DataFrame, sentences: DataFrame, params: Params, encode: Encode
) -> DataFrame:
    if params.scope == "non_gaap":
        sentences = covered_sentences(documents, sections, sentences)
    scored = encoded(encode, params.model, sentences.select("doc_id", "start_offset", "text"))
    classes = {name: _probability(params.model, name) for name in CLASSES}
    return scored.withColumns(classes).select(*SENTENCE_SENTIMENT.names, REJECT_REASON.name)


def _probability(model: Model, name: str) -> Column:
    """Several outputs may mean one class, as one and two stars do."""
    outputs = [F.col("vector")[n].cast("double") for n, label in enumerate(model.labels) if label == name]
    return sum(outputs[1:], outputs[0]) if outputs else F.lit(None).cast("double")


def _params(settings: Settings) -> Params:
    chosen = settings.sentiment
    return Params(classifier(chosen.model, chosen.revision, chosen.precision, chosen.labels), chosen.scope)


JOB = Job(
    SENTENCE_SENTIMENT,
    inputs=(DOCUMENTS, SECTIONS, SENTENCES),
    unit="document",
    version=1,
    build=sentence_sentiment,
    params=_params,
)
