"""The scorers of tone, and what the jobs that apply them share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.arrow import Row, gathered
from finlake.jobs.common.word_lists import editions_of, word_lists
from finlake.jobs.job import Context, optional
from finlake.udfs.tone.deltas import EVERY_LEXICON, MODEL, LexiconScores, Sentence, model_tones
from finlake.udfs.tone.editions import AsOf, Editions, Entry
from finlake.udfs.tone.lexicon import Lexicon, lexicon_of

SENTIMENT = optional("sentence_sentiment", when="non_gaap.uses_model")
TONE_SENTIMENT = optional("sentence_sentiment", when="tone_uses_model")
SCORER_SETTINGS = ("non_gaap.scorers", "tone.lexicon_as_of")

Groups = Mapping[Any, Sequence[int]]
"""The numbers of the sentences in each group, such as a part of a call."""
Scorers = Callable[[Sequence[Sentence], Groups, datetime | None], Iterator[tuple[Any, Row]]]
"""Gives a row for each group and scorer, with the group's tone with and without its non-GAAP sentences.

The last argument is the document's `available_at`.
"""

_NO_SCORE = {"model_tone": None, "model": None}


def model_scores(sentence_sentiment: DataFrame) -> DataFrame:
    tone = (F.col("positive") - F.col("negative")).alias("model_tone")
    return sentence_sentiment.select("doc_id", "start_offset", tone, "model")


def add_scores(sentences: Sequence[Row], scores: Sequence[Row]) -> None:
    """Give each sentence of a document its `model_tone` and `model`, from that document's rows of `model_scores`."""
    by_offset = {score["start_offset"]: score for score in scores}
    for sentence in sentences:
        sentence.update(by_offset.get(sentence["start_offset"], _NO_SCORE))


def model_of(sentences: Sequence[Row]) -> str | None:
    return max(filter(None, (sentence["model"] for sentence in sentences)), default=None)


def gathered_for_deltas(
    sentences: DataFrame, non_gaap_mentions: DataFrame, sentence_sentiment: DataFrame, **others: DataFrame
) -> DataFrame:
    """One row for each document, with the lists `sentences`, `mentions` and `scores`, and one for each other frame."""
    mentions, scores = non_gaap_mentions.select("doc_id", "start_offset"), model_scores(sentence_sentiment)
    return gathered(["doc_id"], sentences=sentences, mentions=mentions, scores=scores, **others)


def marked_sentences(document: Row) -> list[Sentence]:
    """The sentences of a row of `gathered_for_deltas`, in the same order."""
    non_gaap = {mention["start_offset"] for mention in document["mentions"]}
    add_scores(document["sentences"], document["scores"])
    return [
        Sentence(each["text"], each["start_offset"] in non_gaap, each["model_tone"], each["model"])
        for each in document["sentences"]
    ]


def tones_of(lexicons: DataFrame, context: Context) -> Scorers:
    scorers = context.settings.non_gaap.scorers or (MODEL, EVERY_LEXICON)
    chosen = _chosen_lexicons(lexicons, scorers, context.settings.tone.lexicon_as_of)
    return partial(_tones, chosen, SENTIMENT.name in context.present)


def _tones(
    lexicons: dict[str, Editions[Lexicon | None]],
    with_model: bool,
    sentences: Sequence[Sentence],
    groups: Groups,
    available_at: datetime | None,
) -> Iterator[tuple[Any, Row]]:
    by_lexicon = LexiconScores(sentences, {name: editions.at(available_at) for name, editions in lexicons.items()})
    for name, group in groups.items():
        own = [sentences[number] for number in group]
        counts = {"sentences": len(own), "non_gaap_sentences": sum(each.is_non_gaap for each in own)}
        for tones in by_lexicon.tones(group):
            yield name, vars(tones) | counts | {"delta": tones.delta}
        if with_model:
            tones, model = model_tones(own), max(filter(None, (each.model for each in own)), default=None)
            yield name, vars(tones) | counts | {"delta": tones.delta, "model": model}


def _chosen_lexicons(table: DataFrame, scorers: tuple[str, ...], as_of: AsOf) -> dict[str, Editions[Lexicon | None]]:
    lists = word_lists(table)
    available = sorted(lists)
    names = {name for name in scorers if name not in (MODEL, EVERY_LEXICON)}
    names.update(available if EVERY_LEXICON in scorers else [])
    if not names <= set(available) or not (names or MODEL in scorers):
        raise UsageError(
            f"non_gaap.scorers asks for {', '.join(scorers)}, but the available lexicons are: "
            f"{', '.join(available) or 'none'}. Load one with `finlake ingest lexicon NAME FILE`"
        )
    return {name: editions_of(name, lists[name](), as_of, _stemmed) for name in sorted(names)}


def _stemmed(entries: set[Entry], year: int) -> Lexicon | None:
    return lexicon_of(entries) if entries else None
