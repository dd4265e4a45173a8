"""A row is one section of a filing, compared with the same section a year before.

Cohen, Malloy and Nguyen ("Lazy Prices") find that firms which change their filings go on to do worse.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.companies import company_key
from finlake.jobs.job import Context, Input, job, optional
from finlake.jobs.tone.scorers import TONE_SENTIMENT, scored_sentences
from finlake.jobs.tone.word_lists import PACKAGE, chosen_categories
from finlake.schemas.tone import SECTION_CHANGES
from finlake.udfs.changes.pairing import COMPARABLE, DAYS_BACK, Filing, Pair, Part, pairs
from finlake.udfs.changes.similarity import only_in, similarity
from finlake.udfs.tone.categories import Categories, words_of
from finlake.udfs.tone.deltas import mean_tone


@job(
    SECTION_CHANGES,
    inputs=[
        *(Input(name, back=DAYS_BACK) for name in ("documents", "sections", "sentences")),
        replace(TONE_SENTIMENT, back=DAYS_BACK),
        optional("lexicons"),
    ],
    unit="company",
    settings=["tone.lexicon"],
    packages=[PACKAGE],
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
    paired = context.only_due(paired)
    prose = scored_sentences(sentences, sentence_sentiment, "doc_id", "item")
    earlier = prose.toDF("previous_id", "previous_item", "previous_sentences", "previous_model")
    both = paired.join(prose, ["doc_id", "item"], "left").join(earlier, ["previous_id", "previous_item"], "left")
    compare = partial(_compared, *chosen_categories(lexicons, context.settings.tone.lexicon))
    return flat_map(both, compare, SECTION_CHANGES.columns)


def _filings_by_company(documents: DataFrame, sections: DataFrame) -> DataFrame:
    part = F.struct("item", "topic", "status", F.col("end_offset") - F.col("start_offset"))
    parts = (
        sections.where(F.col("is_preferred") & F.col("start_offset").isNotNull())
        .groupBy("doc_id")
        .agg(F.collect_list(part).alias("parts"))
    )
    # An attribute that differs between a document's sections is stored once for each, as in `parser.1A`.
    named = F.map_filter("attributes", lambda name, value: name.rlike(r"^parser($|\.)") & (value != ""))
    parser = F.concat_ws(" ", "parser", F.array_sort(F.array_distinct(F.map_values(named)))).alias("parser")
    filing = F.struct("doc_id", "form", "parts", "period", "filed_on", "filing_year", "available_at", parser)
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


def _compared(lexicon: str | None, categories: Categories, pair: Row) -> Iterator[Row]:
    row = {name: pair[name] for name in Pair.__annotations__}
    if pair["status"] not in COMPARABLE:
        yield row
        return
    now, before = pair["sentences"] or [], pair["previous_sentences"] or []
    words, previous_words = ([word for each in side for word in words_of(each["text"])] for side in (now, before))
    if not (alike := similarity(words, previous_words)):
        yield row | {"status": "no_text"}
        return
    row |= alike._asdict() | {"words": len(words), "previous_words": len(previous_words)}
    row |= _differences("added", now, before, categories) | _differences("removed", before, now, categories)
    yield row | {"lexicon": lexicon, "model": pair["model"] or pair["previous_model"]}


def _differences(name: str, sentences: list[Row], others: list[Row], categories: Categories) -> Row:
    changes = only_in([each["text"] for each in sentences], [each["text"] for each in others])
    changed: list[Row] = [sentences[number] | {"only_figures": only_figures} for number, only_figures in changes]
    words = [words_of(each["text"]) for each in changed]
    return {
        name: changed,
        f"sentences_{name}": len(changed),
        f"{name}_tone": categories.tone(sum(map(categories.count, words), Counter()), sum(map(len, words))),
        f"{name}_model_tone": mean_tone([each["model_tone"] for each in changed]),
    }
