"""Tone of sections and their changes, on a few typed rows."""

from datetime import date

import pytest

from finlake.errors import UsageError
from finlake.jobs.tone.document_tone import document_tone
from finlake.jobs.tone.non_gaap_deltas import non_gaap_deltas
from finlake.jobs.tone.section_changes import section_changes
from finlake.schemas.non_gaap import NON_GAAP_MENTIONS
from finlake.schemas.sources import DOCUMENTS, LEXICONS
from finlake.schemas.text import SECTIONS, SENTENCE_SENTIMENT, SENTENCES
from tests.jobs.chain import context_for
from tests.lakes import frame

MINE = {"tone.lexicon": "mine"}
PROSE = [
    ("old", "7", "Demand was good.", 0.5),
    ("old", "7", "We have 5 mills.", 0.0),
    ("new", "7", "Demand was not good.", -0.5),
    ("new", "7", "We have 6 mills.", 0.25),
    ("new", "1A", "A loss may come.", None),
    ("rival", "7", "Demand was good.", 0.5),
]


@pytest.fixture(scope="module")
def tables(spark):
    rows = [
        {"doc_id": name, "item": item, "start_offset": n, "text": text, "positive": tone, "negative": 0.0, "model": "m"}
        for n, (name, item, text, tone) in enumerate(PROSE)
    ]
    words = [{"lexicon": "mine", "category": c, "word": w} for c, w in (("positive", "good"), ("negative", "loss"))]
    scored = [row for row in rows if row["positive"] is not None]
    return frame(spark, SENTENCES, *rows), frame(spark, SENTENCE_SENTIMENT, *scored), frame(spark, LEXICONS, *words)


def test_tone_by_section_and_document(spark, tables):
    found = {
        row.item: row
        for row in document_tone(*tables, frame(spark, DOCUMENTS), context_for(document_tone, spark, MINE)).collect()
        if row.doc_id == "new"
    }
    shown = ("words", "positive", "negated_positive", "negative", "uncertainty", "tone", "model_tone", "model")
    assert {item: [row[name] for name in shown] for item, row in found.items()} == {
        "7": [7, 0, 1, 0, None, -1 / 7, -0.125, "m"],
        "1A": [4, 0, 0, 1, None, -1 / 4, None, None],
        None: [11, 0, 1, 1, None, -2 / 11, None, None],
    }
    with pytest.raises(UsageError, match="ingest lexicon henry"):
        document_tone(*tables, frame(spark, DOCUMENTS), context_for(document_tone, spark, {"tone.lexicon": "henry"}))


def test_without_the_models_scores_only_word_lists_give_deltas(spark, tables):
    documents = frame(spark, DOCUMENTS, {"doc_id": "old", "kind": "call"})
    sections = frame(spark, SECTIONS, {"doc_id": "old", "item": "7", "is_preferred": True})
    inputs = documents, sections, tables[0], frame(spark, NON_GAAP_MENTIONS), *tables[1:]
    for absent, scorers in (((), ["mine", "model"]), (["sentence_sentiment"], ["mine"])):
        context = context_for(non_gaap_deltas, spark, {"non_gaap.scorers": "model,mine"}, absent=absent)
        assert [row.scorer for row in non_gaap_deltas(*inputs, context).collect()] == scorers


def test_changes_within_a_company(spark, tables):
    filings = [("old", 1, 2020), ("new", 1, 2021), ("rival", 2, 2022)]
    documents = [{"doc_id": n, "kind": "filing", "cik": cik, "filed_on": date(year, 3, 1)} for n, cik, year in filings]
    found = {"status": "found", "is_preferred": True, "start_offset": 0, "end_offset": 9}
    sections = [{"doc_id": name, "item": item, **found} for name, item in {row[:2] for row in PROSE}]
    changes = section_changes(
        frame(spark, DOCUMENTS, *documents),
        frame(spark, SECTIONS, *sections),
        *tables,
        context_for(section_changes, spark, MINE),
    )
    rows = {(row.doc_id, row.item): row for row in changes.collect()}
    assert {key: (row.status, row.jaccard) for key, row in rows.items()} == {
        ("old", "7"): ("no_previous", None),
        ("new", "7"): ("compared", 6 / 7),
        ("new", "1A"): ("no_previous_section", None),
        ("rival", "7"): ("no_previous", None),
    }
    row = rows["new", "7"]
    assert list(map(tuple, row.added)) == [(2, "Demand was not good.", False), (3, "We have 6 mills.", True)]
    assert (row.added_tone, row.removed_tone, row.added_model_tone) == (-1 / 7, 1 / 6, -0.125)
    assert (row.previous_id, row.gap_days, row.sentences_removed, row.removed_model_tone) == ("old", 365, 2, 0.25)
