"""What the jobs that give the tone of whole sections share."""

import logging
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.tone.scorers import needless_inputs
from finlake.jobs.tone.word_lists import Packaged, packaged_files, word_lists
from finlake.schemas.settings import LOUGHRAN_MCDONALD, Settings
from finlake.schemas.table import Table
from finlake.schemas.text import SENTENCE_SENTIMENT
from finlake.udfs.tone.categories import Categories

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Params:
    lexicon: str
    packaged: Packaged


def tone_params(settings: Settings) -> Params:
    name = settings.tone.lexicon
    return Params(name, {each: data for each, data in packaged_files().items() if each == name})


def needless_for_tone(settings: Settings) -> tuple[Table, ...]:
    if settings.tone.with_model is None:
        return needless_inputs(settings)
    return () if settings.tone.with_model else (SENTENCE_SENTIMENT,)


def chosen_categories(lexicons: DataFrame, params: Params) -> tuple[str | None, Categories]:
    """With the list's name. The default list may be absent, as its licence keeps it out of the core install."""
    lists = word_lists(lexicons, params.packaged)
    if params.lexicon in lists:
        return params.lexicon, Categories(lists[params.lexicon]())
    advice = f"Load it with `finlake ingest lexicon {params.lexicon} FILE`"
    if params.lexicon != LOUGHRAN_MCDONALD:
        raise UsageError(f"tone.lexicon names {params.lexicon}, which the lake does not have. {advice}")
    log.info("tone by word list is NULL without %s. %s", params.lexicon, advice)
    return None, Categories([])


def scored_sentences(sentences: DataFrame, sentence_sentiment: DataFrame, *groups: str) -> DataFrame:
    """A row a group, with its `model` and its `sentences` in order."""
    tone = (F.col("positive") - F.col("negative")).alias("model_tone")
    in_order = F.sort_array(F.collect_list(F.struct("start_offset", "text", "item", "topic", tone)))
    return (
        sentences.join(sentence_sentiment, ["doc_id", "start_offset"], "left")
        .groupBy(*groups)
        .agg(in_order.alias("sentences"), F.max("model").alias("model"))
    )
