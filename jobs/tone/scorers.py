"""The scorers of tone, and what the jobs that apply them share."""

from collections.abc import Callable, Iterator
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.arrow import Row
from finlake.jobs.job import Context, optional
from finlake.jobs.tone.word_lists import word_lists
from finlake.udfs.tone.deltas import EVERY_LEXICON, MODEL, Sentence, lexicon_tones, model_tones
from finlake.udfs.tone.lexicon import Lexicon, lexicon_of

SENTIMENT = optional("sentence_sentiment", when="non_gaap.uses_model")
TONE_SENTIMENT = optional("sentence_sentiment", when="tone_uses_model")


def scored_sentences(sentences: DataFrame, sentence_sentiment: DataFrame, *groups: str) -> DataFrame:
    """One row per group, with its `model` and its `sentences` in order, each with the model's tone."""
    tone = (F.col("positive") - F.col("negative")).alias("model_tone")
    in_order = F.sort_array(F.collect_list(F.struct("start_offset", "text", "item", "topic", tone)))
    return (
        sentences.join(sentence_sentiment, ["doc_id", "start_offset"], "left")
        .groupBy(*groups)
        .agg(in_order.alias("sentences"), F.max("model").alias("model"))
    )


def grouped_sentences(
    sentences: DataFrame, non_gaap_mentions: DataFrame, sentence_sentiment: DataFrame, *groups: str | Column
) -> DataFrame:
    """One row per group, with its `model` and, for each sentence, the text, non-GAAP flag and model's tone."""
    key = ["doc_id", "start_offset"]
    marked = non_gaap_mentions.groupBy(*key).agg(F.count("*").alias("mentions"))
    sentence = F.struct("text", F.col("mentions").isNotNull(), F.col("positive") - F.col("negative"))
    return (
        sentences.join(marked, key, "left")
        .join(sentence_sentiment, key, "left")
        .groupBy(*groups)
        .agg(F.collect_list(sentence).alias("sentences"), F.max("model").alias("model"))
    )


def tones_of(lexicons: DataFrame, context: Context) -> Callable[[Row], Iterator[Row]]:
    """A function that turns one row of `grouped_sentences` into one row for each scorer."""
    scorers = context.settings.non_gaap.scorers or (MODEL, EVERY_LEXICON)
    return partial(_tones, _chosen_lexicons(lexicons, scorers), SENTIMENT.name in context.present)


def _tones(lexicons: dict[str, Lexicon], with_model: bool, group: Row) -> Iterator[Row]:
    sentences = [Sentence(*sentence.values()) for sentence in group["sentences"]]
    for tones in [*lexicon_tones(sentences, lexicons), *([model_tones(sentences)] if with_model else [])]:
        yield {
            **group,
            **vars(tones),
            "delta": tones.delta,
            "sentences": len(sentences),
            "non_gaap_sentences": sum(sentence.is_non_gaap for sentence in sentences),
            "model": group["model"] if tones.scorer == MODEL else None,
        }


def _chosen_lexicons(table: DataFrame, scorers: tuple[str, ...]) -> dict[str, Lexicon]:
    lists = word_lists(table)
    available = sorted(lists)
    names = {name for name in scorers if name not in (MODEL, EVERY_LEXICON)}
    names.update(available if EVERY_LEXICON in scorers else [])
    if not names <= set(available) or not (names or MODEL in scorers):
        raise UsageError(
            f"non_gaap.scorers asks for {', '.join(scorers)}, but the available lexicons are: "
            f"{', '.join(available) or 'none'}. Load one with `finlake ingest lexicon NAME FILE`"
        )
    return {name: lexicon_of(lists[name]()) for name in sorted(names)}
