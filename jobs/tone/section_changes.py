"""A row is one section of a filing, compared with the same section a year before.

Cohen, Malloy and Nguyen ("Lazy Prices") find that firms which change their filings go on to do worse.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map, gathered
from finlake.jobs.common.companies import company_key
from finlake.jobs.common.parsers import parser_of
from finlake.jobs.common.word_lists import (
    LEXICONS_INPUT,
    WORD_LIST_PACKAGES,
    WORD_LIST_SETTINGS,
    ChosenWordList,
    chosen_word_list,
    with_available_at,
)
from finlake.jobs.job import Context, Input, job
from finlake.jobs.tone.scorers import TONE_SENTIMENT, add_scores, model_of, model_scores
from finlake.schemas.tone import SECTION_CHANGES
from finlake.udfs.changes.pairing import COMPARABLE, DAYS_BACK, Filing, Pair, Part, pairs
from finlake.udfs.changes.similarity import Sentences, similarity
from finlake.udfs.tone.categories import Categories, added_up, words_of_sentences
from finlake.udfs.tone.deltas import mean_tone
from finlake.udfs.tone.editions import TONES


@job(
    SECTION_CHANGES,
    inputs=[
        *(Input(name, back=DAYS_BACK) for name in ("documents", "sections", "sentences")),
        replace(TONE_SENTIMENT, back=DAYS_BACK),
        LEXICONS_INPUT,
    ],
    unit="company",
    version=2,
    settings=WORD_LIST_SETTINGS,
    packages=WORD_LIST_PACKAGES,
)
def section_changes(
    documents: DataFrame,
    sections: DataFrame,
    sentences: DataFrame,
    sentence_sentiment: DataFrame,
    lexicons: DataFrame,
    context: Context,
) -> DataFrame:
    paired = flat_map(_filings_by_company(documents, sections), _pairs, SECTION_CHANGES.pick(*Pair.__annotations__))
    both = _with_sentences(context.only_due(paired), sentences, sentence_sentiment)
    compare = partial(_changes, chosen_word_list(lexicons, context))
    return flat_map(with_available_at(both, documents), compare, SECTION_CHANGES.columns)


def _filings_by_company(documents: DataFrame, sections: DataFrame) -> DataFrame:
    part = F.struct("item", "topic", "status", F.col("end_offset") - F.col("start_offset"))
    parts = (
        sections.where(F.col("is_preferred") & F.col("start_offset").isNotNull())
        .groupBy("doc_id")
        .agg(F.collect_list(part).alias("parts"))
    )
    filing = F.struct("doc_id", "form", "parts", "period", "filed_on", "filing_year", "available_at", parser_of())
    return (
        documents.where(F.col("kind") == "filing")
        .drop("parts")
        .join(parts, "doc_id", "left")
        .groupBy(company_key().alias("company"), F.when(company_key().isNull(), F.col("doc_id")).alias("alone"))
        .agg(F.collect_list(filing).alias("filings"))
    )


def _pairs(company: Row) -> Iterator[Row]:
    filings = [
        Filing(**filing | {"parts": [Part(*part.values()) for part in filing["parts"] or []]})
        for filing in company["filings"]
    ]
    return map(vars, pairs(filings, has_company=company["company"] is not None))


def _with_sentences(paired: DataFrame, sentences: DataFrame, sentence_sentiment: DataFrame) -> DataFrame:
    """A row for each document, with its `pairs`, and the `sentences` and `scores` of the texts that they compare."""
    sides = F.array(
        F.struct(F.col("doc_id").alias("source_id"), "item"),
        F.struct(F.col("previous_id").alias("source_id"), F.col("previous_item").alias("item")),
    )
    wanted = (
        paired.where(F.col("status").isin(*COMPARABLE))
        .select("doc_id", F.inline(sides))
        .groupBy("doc_id", "source_id")
        .agg(F.collect_set("item").alias("items"))
    )

    def of_wanted_documents(rows: DataFrame) -> DataFrame:
        return rows.withColumnRenamed("doc_id", "source_id").join(F.broadcast(wanted), "source_id", "inner")

    texts = of_wanted_documents(sentences).where(F.array_contains("items", F.col("item")))
    return gathered(
        ["doc_id"],
        pairs=paired,
        sentences=texts.select("doc_id", "source_id", "item", "start_offset", "text"),
        scores=of_wanted_documents(model_scores(sentence_sentiment)).drop("items"),
    )


def _changes(word_list: ChosenWordList, document: Row) -> Iterator[Row]:
    categories = word_list.at(document["available_at"])  # for the earlier text too, so that only the text differs
    lexicon = word_list.name if categories else None
    texts = _Texts(document["sentences"], document["scores"], categories)
    for pair in document["pairs"]:
        row = pair | {"doc_id": document["doc_id"]}
        if row["status"] in COMPARABLE:
            measures = texts.compared((row["doc_id"], row["item"]), (row["previous_id"], row["previous_item"]))
            row |= measures | {"lexicon": lexicon} if measures else {"status": "no_text"}
        yield row


class _Texts:
    """The sections of a filing and of its predecessors. Their sentences are split into words together, and once."""

    def __init__(self, sentences: list[Row], scores: list[Row], categories: Categories) -> None:
        self._rows = sorted(sentences, key=itemgetter("source_id", "item", "start_offset"))
        for source, own in groupby(self._rows, itemgetter("source_id")):
            add_scores(list(own), [score for score in scores if score["source_id"] == source])
        self._ranges, start = defaultdict[tuple[str, str], range](lambda: range(0)), 0
        for section, own in groupby(self._rows, itemgetter("source_id", "item")):
            self._ranges[section] = range(start, start := start + len(list(own)))
        texts = [row["text"] for row in self._rows]
        self._sentences, self._words, self._categories = Sentences(texts), words_of_sentences(texts), categories
        self._counts = categories.count_sentences(texts, TONES, self._words)

    def compared(self, section: tuple[str, str], previous: tuple[str, str]) -> Row | None:
        """Each section is a `doc_id` and an `item`. Returns None if either has no words."""
        now, before = self._ranges[section], self._ranges[previous]
        words, previous_words = self._words.of(now), self._words.of(before)
        if not (alike := similarity(words, previous_words)):
            return None
        return {
            **alike._asdict(),
            "words": len(words),
            "previous_words": len(previous_words),
            **self._differences("added", now, before),
            **self._differences("removed", before, now),
            "model": model_of([self._rows[n] for n in now]) or model_of([self._rows[n] for n in before]),
        }

    def _differences(self, name: str, text: range, other: range) -> Row:
        changes = self._sentences.only_in(text, other)
        changed: list[Row] = [self._rows[number] | {"only_figures": only_figures} for number, only_figures in changes]
        found = added_up(self._counts, [change.number for change in changes])
        return {
            name: changed,
            f"sentences_{name}": len(changed),
            f"{name}_tone": self._categories.tone(found, found["words"]),
            f"{name}_model_tone": mean_tone([each["model_tone"] for each in changed]),
        }
