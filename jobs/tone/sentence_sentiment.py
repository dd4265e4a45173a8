"""A row is the sentiment model's class probabilities for one sentence."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.job import Context, job
from finlake.jobs.tone.non_gaap import covered_sentences
from finlake.models.model import CLASSES, Model
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.text import SENTENCE_SENTIMENT


@job(
    SENTENCE_SENTIMENT,
    inputs=["documents", "sections", "sentences"],
    unit="document",
    settings=["sentiment.scope"],
    models=["sentiment"],
)
def sentence_sentiment(documents: DataFrame, sections: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    if context.settings.sentiment.scope == "non_gaap":
        sentences = covered_sentences(documents, sections, sentences)
    scored = context.encode("sentiment", sentences.select("doc_id", "start_offset", "text"))
    classes = {name: _probability(context.models["sentiment"], name) for name in CLASSES}
    return scored.withColumns(classes).select(*SENTENCE_SENTIMENT.names, REJECT_REASON.name)


def _probability(model: Model, name: str) -> Column:
    """Several outputs may mean one class, as one and two stars do."""
    outputs = [F.col("vector")[n].cast("double") for n, label in enumerate(model.labels) if label == name]
    return sum(outputs[1:], outputs[0]) if outputs else F.lit(None).cast("double")
