"""A row is the share of a document's sentences that look forward, and their tone as `document_tone` measures it."""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.word_lists import (
    DATES_INPUT,
    LEXICONS_INPUT,
    WORD_LIST_PACKAGES,
    WORD_LIST_SETTINGS,
    ChosenWordList,
    chosen_word_list,
    with_available_at,
)
from finlake.jobs.job import Context, job
from finlake.schemas.forward_looking import DOCUMENT_OUTLOOK
from finlake.udfs.tone.categories import added_up
from finlake.udfs.tone.editions import TONES


@job(
    DOCUMENT_OUTLOOK,
    inputs=["sentences", "forward_looking_sentences", LEXICONS_INPUT, DATES_INPUT],
    unit="document",
    settings=WORD_LIST_SETTINGS,
    packages=WORD_LIST_PACKAGES,
    features=["forward_looking_share", "forward_looking_tone"],
    position=45,
)
def document_outlook(
    sentences: DataFrame,
    forward_looking_sentences: DataFrame,
    lexicons: DataFrame,
    documents: DataFrame,
    context: Context,
) -> DataFrame:
    cues = forward_looking_sentences.select("doc_id", "start_offset", "cue")
    by_document = (
        sentences.join(F.broadcast(cues), ["doc_id", "start_offset"], "left")
        .groupBy("doc_id")
        .agg(
            F.count("*").alias("sentences"),
            F.collect_list(F.when(F.col("cue").isNotNull(), F.col("text"))).alias("texts"),
        )
    )
    outlook = partial(_outlook, chosen_word_list(lexicons, context))
    return flat_map(with_available_at(by_document, documents), outlook, DOCUMENT_OUTLOOK.columns)


def _outlook(word_list: ChosenWordList, document: Row) -> Iterator[Row]:
    categories, texts = word_list.at(document["available_at"]), document["texts"]
    counts = added_up(categories.count_sentences(texts, TONES), range(len(texts)))
    yield document | {
        "forward_looking_sentences": len(texts),
        "forward_looking_share": len(texts) / document["sentences"],
        "forward_looking_tone": categories.tone(counts, counts["words"]),
        "lexicon": word_list.name if categories else None,
    }
