"""A row is the word counts, tone and readability of one section, or of a whole document.

The categories and the rule for negation are Loughran and McDonald's (2011).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Context, job, optional
from finlake.jobs.tone.scorers import TONE_SENTIMENT, scored_sentences
from finlake.jobs.tone.word_lists import PACKAGE, chosen_categories
from finlake.schemas.tone import DOCUMENT_TONE
from finlake.udfs.tone.categories import Categories, readability, sizes, words_of
from finlake.udfs.tone.deltas import mean_tone


@job(
    DOCUMENT_TONE,
    inputs=["sentences", TONE_SENTIMENT, optional("lexicons")],
    unit="document",
    settings=["tone.lexicon"],
    packages=[PACKAGE],
)
def document_tone(
    sentences: DataFrame, sentence_sentiment: DataFrame, lexicons: DataFrame, context: Context
) -> DataFrame:
    by_document = scored_sentences(sentences, sentence_sentiment, "doc_id")
    tones = partial(_tones, *chosen_categories(lexicons, context.settings.tone.lexicon))
    return flat_map(by_document, tones, DOCUMENT_TONE.columns)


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
