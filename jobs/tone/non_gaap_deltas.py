"""A row is one scorer's tone for a document, with and without the sentences that use a non-GAAP measure.

Taylor and Keselj (2020) score the text, X, and the text without those sentences, X', and study X' - X.
"""

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import flat_map
from finlake.jobs.job import Job
from finlake.jobs.tone.coverage import covered_sentences
from finlake.jobs.tone.scorers import Params, grouped_sentences, needless_inputs, scorer_params, tones_of
from finlake.schemas.non_gaap import NON_GAAP_DELTAS, NON_GAAP_MENTIONS
from finlake.schemas.sources import DOCUMENTS, LEXICONS
from finlake.schemas.text import SECTIONS, SENTENCE_SENTIMENT, SENTENCES


def non_gaap_deltas(
    documents: DataFrame,
    sections: DataFrame,
    sentences: DataFrame,
    non_gaap_mentions: DataFrame,
    sentence_sentiment: DataFrame,
    lexicons: DataFrame,
    params: Params,
) -> DataFrame:
    covered = covered_sentences(documents, sections, sentences)
    by_document = grouped_sentences(covered, non_gaap_mentions, sentence_sentiment, "doc_id")
    return flat_map(by_document, tones_of(lexicons, params), NON_GAAP_DELTAS.columns)


JOB = Job(
    NON_GAAP_DELTAS,
    inputs=(DOCUMENTS, SECTIONS, SENTENCES, NON_GAAP_MENTIONS, SENTENCE_SENTIMENT, LEXICONS),
    unit="document",
    version=1,
    build=non_gaap_deltas,
    params=scorer_params,
    optional=(LEXICONS,),
    ignores=needless_inputs,
)
