"""A row is the risk and sentiment of one section or of a whole document, whatever the topic.

Hassan, Hollander, van Lent and Tahoun use them as controls, to tell a topic's risk from talk of risk in general.
"""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map, gathered
from finlake.jobs.common.word_lists import (
    DATES_INPUT,
    EDITION_SETTINGS,
    LEXICONS_INPUT,
    WORD_LIST_PACKAGES,
    ChosenWordList,
    chosen_word_list,
    with_available_at,
)
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.measures.scope import of_whole_documents
from finlake.jobs.measures.term_settings import risk_words_of
from finlake.schemas.measures import OVERALL_SCORES
from finlake.udfs.keywords.scores import overall_rows

OVERALL_FEATURES = of_whole_documents(
    OVERALL_SCORES, OVERALL_SCORES.pick("overall_risk", "overall_sentiment"), position=35
)


@job(
    OVERALL_SCORES,
    inputs=["sentences", LEXICONS_INPUT, DATES_INPUT],
    unit="document",
    settings=["keywords.risk_words", "keywords.risk_words_file", *EDITION_SETTINGS],
    packages=WORD_LIST_PACKAGES,
    on_request=OnRequest(),
)
def overall_scores(sentences: DataFrame, lexicons: DataFrame, documents: DataFrame, context: Context) -> DataFrame:
    texts = gathered(["doc_id"], sentences=sentences.select("doc_id", "item", "topic", "start_offset", "text"))
    rows = partial(_rows, risk_words_of(context.settings.keywords), chosen_word_list(lexicons, context, counts=False))
    return flat_map(with_available_at(texts, documents), rows, OVERALL_SCORES.columns)


def _rows(risk_words: frozenset[str], word_list: ChosenWordList, document: Row) -> Iterator[Row]:
    categories = word_list.at(document["available_at"])
    for row in overall_rows(document["sentences"], risk_words, categories):
        yield row | {"doc_id": document["doc_id"], "lexicon": word_list.name if categories else None}
