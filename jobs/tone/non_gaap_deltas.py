"""A row is one scorer's tone for a document, with and without the sentences that use a non-GAAP measure.

Taylor and Keselj (2020) score the text, X, and the text without those sentences, X', and study X' - X.
"""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.word_lists import LEXICONS_INPUT, WORD_LIST_PACKAGES, with_available_at
from finlake.jobs.job import Context, job
from finlake.jobs.tone.non_gaap import covered_sentences
from finlake.jobs.tone.scorers import (
    SCORER_SETTINGS,
    SENTIMENT,
    Scorers,
    gathered_for_deltas,
    marked_sentences,
    tones_of,
)
from finlake.schemas.non_gaap import NON_GAAP_DELTAS


@job(
    NON_GAAP_DELTAS,
    inputs=["documents", "sections", "sentences", "non_gaap_mentions", SENTIMENT, LEXICONS_INPUT],
    unit="document",
    version=2,
    settings=SCORER_SETTINGS,
    packages=WORD_LIST_PACKAGES,
)
def non_gaap_deltas(
    documents: DataFrame,
    sections: DataFrame,
    sentences: DataFrame,
    non_gaap_mentions: DataFrame,
    sentence_sentiment: DataFrame,
    lexicons: DataFrame,
    context: Context,
) -> DataFrame:
    covered = covered_sentences(documents, sections, sentences).select("doc_id", "start_offset", "text")
    by_document = with_available_at(gathered_for_deltas(covered, non_gaap_mentions, sentence_sentiment), documents)
    return flat_map(by_document, partial(_deltas, tones_of(lexicons, context)), NON_GAAP_DELTAS.columns)


def _deltas(scorers: Scorers, document: Row) -> Iterator[Row]:
    if sentences := marked_sentences(document):
        for doc_id, row in scorers(sentences, {document["doc_id"]: range(len(sentences))}, document["available_at"]):
            yield row | {"doc_id": doc_id}
