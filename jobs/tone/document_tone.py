"""A row is the word counts, tone and readability of one section, or of a whole document.

The categories and the rule for negation are Loughran and McDonald's (2011).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Job
from finlake.jobs.tone.section_tone import Params, chosen_categories, needless_for_tone, scored_sentences, tone_params
from finlake.schemas.sources import LEXICONS
from finlake.schemas.text import SENTENCE_SENTIMENT, SENTENCES
from finlake.schemas.tone import DOCUMENT_TONE
from finlake.udfs.tone.categories import Categories, readability, sizes, words_of
from finlake.udfs.tone.deltas import mean_tone


def document_tone(
    sentences: DataFrame, sentence_sentiment: DataFrame, lexicons: DataFrame, params: Params
) -> DataFrame:
    by_document = scored_sentences(sentences, sentence_sentiment, "doc_id")
    return flat_map(by_document, partial(_tones, *chosen_categories(lexicons, params)), DOCUMENT_TONE.columns)


def _tones(lexicon: str | None, categories: Categories, document: Row) -> Iterator[Row]:
    counts: dict[tuple[str | None, str | None], Counter[str]] = defaultdict(Counter)
    scores = defaultdict(list)
    for sentence in document["sentences"]:
        words = words_of(sentence["text"])
        found = sizes(words) + categories.count(words)
        for scope in {(None, None), (sentence["item"], sentence["topic"])}:
            counts[scope].update(found)
            scores[scope].append(sentence["model_tone"])
    for (item, topic), found in counts.items():
        model_tone = mean_tone(scores[item, topic])
        yield {
            "doc_id": document["doc_id"],
            "item": item,
            "topic": topic,
            **{name: found[name] for name in ("sentences", "words", "complex_words")},
            **categories.known(found),
            **readability(found),
            "tone": categories.tone(found, found["words"]),
            "model_tone": model_tone,
            "lexicon": lexicon,
            "model": None if model_tone is None else document["model"],
        }


JOB = Job(
    DOCUMENT_TONE,
    inputs=(SENTENCES, SENTENCE_SENTIMENT, LEXICONS),
    unit="document",
    version=1,
    build=document_tone,
    params=tone_params,
    optional=(LEXICONS,),
    ignores=needless_for_tone,
)
