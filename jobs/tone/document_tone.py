"""A row is the word counts, tone and readability of one section, or of a whole document.

The categories and the rule for negation are Loughran and McDonald's (2011).
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map, gathered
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
from finlake.jobs.tone.scorers import TONE_SENTIMENT, add_scores, model_of, model_scores
from finlake.schemas.tone import DOCUMENT_TONE
from finlake.udfs.tone.categories import added_up, readability, sizes, words_of_sentences
from finlake.udfs.tone.deltas import mean_tone


@job(
    DOCUMENT_TONE,
    inputs=["sentences", TONE_SENTIMENT, LEXICONS_INPUT, DATES_INPUT],
    unit="document",
    version=2,
    settings=WORD_LIST_SETTINGS,
    packages=WORD_LIST_PACKAGES,
)
def document_tone(
    sentences: DataFrame, sentence_sentiment: DataFrame, lexicons: DataFrame, documents: DataFrame, context: Context
) -> DataFrame:
    texts = sentences.select("doc_id", "item", "topic", "start_offset", "text")
    by_document = gathered(["doc_id"], sentences=texts, scores=model_scores(sentence_sentiment))
    tones = partial(_tones, chosen_word_list(lexicons, context))
    return flat_map(with_available_at(by_document, documents), tones, DOCUMENT_TONE.columns)


def _tones(word_list: ChosenWordList, document: Row) -> Iterator[Row]:
    add_scores(sentences := document["sentences"], document["scores"])
    categories, texts = word_list.at(document["available_at"]), [sentence["text"] for sentence in sentences]
    words = words_of_sentences(texts)
    # `tone.counting` may leave words out, but readability rests on all of them.
    all_sizes, counts = sizes(words), categories.count_sentences(texts, words=words)
    sections = defaultdict(list)
    for number, sentence in enumerate(sentences):
        sections[sentence["item"], sentence["topic"]].append(number)
    whole = {(None, None): list(range(len(sentences)))} if sentences else {}
    for (item, topic), numbers in (sections | whole).items():
        size, found = added_up(all_sizes, numbers), added_up(counts, numbers)
        model_tone = mean_tone([sentences[number]["model_tone"] for number in numbers])
        yield {
            "doc_id": document["doc_id"],
            "item": item,
            "topic": topic,
            "sentences": size["sentences"],
            "words": found["words"],
            "complex_words": size["complex_words"],
            **categories.known(found),
            **readability(size),
            "tone": categories.tone(found, found["words"]),
            "model_tone": model_tone,
            "lexicon": word_list.name if categories else None,
            "model": None if model_tone is None else model_of(sentences),
        }
