"""A row is the word counts, tone and readability of one section, or of a whole document.

The categories and the rule for negation are Loughran and McDonald's (2011).
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map, gathered
from finlake.jobs.job import Context, job, optional
from finlake.jobs.tone.scorers import TONE_SENTIMENT, add_scores, model_of, model_scores
from finlake.jobs.tone.word_lists import PACKAGE, chosen_categories
from finlake.schemas.tone import DOCUMENT_TONE
from finlake.udfs.tone.categories import Categories, added_up, readability, sizes, words_of_sentences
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
    texts = sentences.select("doc_id", "item", "topic", "start_offset", "text")
    by_document = gathered(["doc_id"], sentences=texts, scores=model_scores(sentence_sentiment))
    tones = partial(_tones, *chosen_categories(lexicons, context.settings.tone.lexicon))
    return flat_map(by_document, tones, DOCUMENT_TONE.columns)


def _tones(lexicon: str | None, categories: Categories, document: Row) -> Iterator[Row]:
    add_scores(sentences := document["sentences"], document["scores"])
    words = words_of_sentences([sentence["text"] for sentence in sentences])
    counts = sizes(words) | categories.count(words)
    sections = defaultdict(list)
    for number, sentence in enumerate(sentences):
        sections[sentence["item"], sentence["topic"]].append(number)
    whole = {(None, None): list(range(len(sentences)))} if sentences else {}
    for (item, topic), numbers in (sections | whole).items():
        found = added_up(counts, numbers)
        model_tone = mean_tone([sentences[number]["model_tone"] for number in numbers])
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
            "model": None if model_tone is None else model_of(sentences),
        }
