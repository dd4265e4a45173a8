"""A row is one scorer's tone for a document, with and without the sentences that use a non-GAAP measure.

Taylor and Keselj (2020) score the text, X, and the text without those sentences, X', and study X' - X.
"""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Context, job, optional
from finlake.jobs.tone.non_gaap import covered_sentences
from finlake.jobs.tone.scorers import SENTIMENT, Scorers, gathered_for_deltas, marked_sentences, tones_of
from finlake.jobs.tone.word_lists import PACKAGE
from finlake.schemas.non_gaap import NON_GAAP_DELTAS


@job(
    NON_GAAP_DELTAS,
    inputs=["documents", "sections", "sentences", "non_gaap_mentions", SENTIMENT, optional("lexicons")],
    unit="document",
    settings=["non_gaap.scorers"],
    packages=[PACKAGE],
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
    by_document = gathered_for_deltas(covered, non_gaap_mentions, sentence_sentiment)
    return flat_map(by_document, partial(_deltas, tones_of(lexicons, context)), NON_GAAP_DELTAS.columns)


def _deltas(scorers: Scorers, document: Row) -> Iterator[Row]:
    if sentences := marked_sentences(document):
        for doc_id, row in scorers(sentences, {document["doc_id"]: range(len(sentences))}):
            yield row | {"doc_id": doc_id}
