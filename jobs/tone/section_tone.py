"""What the jobs that give the tone of whole sections share."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.job import optional
from finlake.jobs.tone.word_lists import word_lists
from finlake.runtime.progress import log
from finlake.schemas.settings import LOUGHRAN_MCDONALD
from finlake.udfs.tone.categories import Categories

SENTIMENT = optional("sentence_sentiment", when="tone_uses_model")


def chosen_categories(lexicons: DataFrame, name: str) -> tuple[str | None, Categories]:
    """The word list's name and categories. The default list may be absent, as its licence makes it an extra."""
    lists = word_lists(lexicons)
    if name in lists:
        return name, Categories(lists[name]())
    advice = f"Load it with `finlake ingest lexicon {name} FILE`"
    if name != LOUGHRAN_MCDONALD:
        raise UsageError(f"tone.lexicon names {name}, which the lake does not have. {advice}")
    log.info("tone by word list is NULL without %s. %s", name, advice)
    return None, Categories([])


def scored_sentences(sentences: DataFrame, sentence_sentiment: DataFrame, *groups: str) -> DataFrame:
    """One row per group, with its `model` and its `sentences` in order, each with the model's tone."""
    tone = (F.col("positive") - F.col("negative")).alias("model_tone")
    in_order = F.sort_array(F.collect_list(F.struct("start_offset", "text", "item", "topic", tone)))
    return (
        sentences.join(sentence_sentiment, ["doc_id", "start_offset"], "left")
        .groupBy(*groups)
        .agg(in_order.alias("sentences"), F.max("model").alias("model"))
    )
