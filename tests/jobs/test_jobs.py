"""Jobs as functions on a few typed rows."""

from collections import Counter
from dataclasses import replace
from datetime import date, datetime

import pytest

from finlake.jobs.common.arrow import flat_map
from finlake.jobs.text.amendments import amendments
from finlake.jobs.text.sentences import sentences
from finlake.jobs.tone.non_gaap import covered_sentences
from finlake.jobs.tone.non_gaap_mix import non_gaap_mix, non_gaap_monthly_mentions
from finlake.jobs.tone.non_gaap_tests import non_gaap_monthly_deltas, non_gaap_tests
from finlake.jobs.tone.sentence_sentiment import sentence_sentiment
from finlake.jobs.vectors.document_vectors import document_vectors
from finlake.models.roles import classifier
from finlake.schemas.columns import DOC_ID, REJECT_REASON
from finlake.schemas.market import COMPANIES
from finlake.schemas.non_gaap import NON_GAAP_DELTAS, NON_GAAP_MENTIONS
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS, SENTENCES
from finlake.settings.loading import load_settings
from tests.jobs.chain import CATALOG, at, context_for
from tests.lakes import frame

DATED = [
    {"doc_id": name, "kind": "filing", **dates} for name, dates in (("a", at(2020)), ("b", at(2020, 8)), ("c", {}))
]


def tiny_settings(folder, **options):
    long = {"model": folder, "window": 32, "overlap": 4}
    named = {
        name: {"model": folder} for name in ("sentiment", "sentence_vectors", "word_vectors", "word_drift", "numerals")
    }
    named["document_vectors"] = {"sifi": {"model": folder}, "long": long}
    return load_settings(None, {**named, "non_gaap.scorers": "model", **options})


def counting(model, rows):
    return rows.selectExpr("*", "array(float(length(text)), 2f, 4f) vector", "string(NULL) fault")


@pytest.mark.parametrize("name", [name for name in CATALOG.jobs if name != "annotations"])
def test_a_job_gives_its_tables_columns_and_no_rows_for_none(spark, tiny_model, name):
    job = CATALOG.jobs[name]
    inputs = {each.name: frame(spark, CATALOG.table(each.name)).limit(0) for each in job.reads}
    context = context_for(job, spark, tiny_settings(tiny_model), counting, lambda trainer, rows: None)
    rows = job(**inputs, context=context).drop(*{REJECT_REASON.name, DOC_ID.name} - set(job.output.names))
    assert rows.dtypes == frame(spark, job.output).dtypes
    assert rows.isEmpty()


def test_outputs_that_mean_one_class_are_added(spark, tiny_model):
    model = replace(classifier(tiny_model), labels=("negative", "positive", "positive"))
    sentences = frame(spark, SENTENCES, {"doc_id": "a", "start_offset": 0, "text": "x"})
    context = context_for(sentence_sentiment, spark, tiny_settings(tiny_model), counting)
    [row] = sentence_sentiment(None, None, sentences, replace(context, models={"sentiment": model})).collect()
    assert (row.negative, row.positive, row.neutral) == (1, 6, None)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("", {("10-K", "1", 2), ("10-K", "7", 3), ("call", "qa", 4), ("call", None, 5), ("news", None, 5)}),
        ("business,call", {("10-K", "1", 2), ("call", None, 5)}),
    ],
)
def test_the_texts_that_get_a_document_vector(spark, tiny_model, items, expected):
    kinds = {"10-K": "filing", "call": "call", "news": "news"}
    parts = [
        ("10-K", "1", "business", "found", True, "ab"),
        ("10-K", "1A", "risk_factors", "not_applicable", True, "None."),
        ("10-K", "7", "mdna", "pointer", False, "See EX-13."),
        ("10-K", "7", "mdna", "found", True, "abc"),
        ("call", "qa", None, "found", True, "abcd"),
    ]
    names = "doc_id", "item", "topic", "status", "is_preferred", "text"
    rows = document_vectors(
        frame(spark, DOCUMENTS, *({"doc_id": name, "kind": kind, "text": "whole"} for name, kind in kinds.items())),
        frame(spark, SECTIONS, *(dict(zip(names, part, strict=True)) for part in parts)),
        context_for(document_vectors, spark, tiny_settings(tiny_model, **{"document_vectors.items": items}), counting),
    ).collect()
    assert Counter((row.doc_id, row.item, row.vector[0]) for row in rows) == dict.fromkeys(expected, 2)


def test_coverage(spark):
    parts = {
        "whole": [("1", "business", "found"), ("7", "mdna", "found"), ("7A", "market_risk", "found")],
        "pointer": [("7", "mdna", "pointer"), ("7A", "market_risk", "found")],
        "missed": [("7A", "market_risk", "found")],
    }
    sections = [
        {"doc_id": name, "item": item, "topic": topic, "status": status, "is_preferred": True}
        for name in parts
        for item, topic, status in parts[name]
    ]
    kinds = dict.fromkeys([*parts, "8-K"], "filing") | {"release": "release"}
    covered = covered_sentences(
        frame(spark, DOCUMENTS, *({"doc_id": name, "kind": kind} for name, kind in kinds.items())),
        frame(spark, SECTIONS, *sections),
        frame(spark, SENTENCES, *sections, {"doc_id": "8-K"}, {"doc_id": "release"}),
    )
    assert {(row.doc_id, row.item) for row in covered.collect()} == {("whole", "7"), ("whole", "7A"), ("release", None)}


def test_an_undated_document_counts_once_and_only_overall(spark):
    deltas = [
        {"doc_id": name, "scorer": "henry", "delta": delta, "non_gaap_sentences": int(delta != 0)}
        for name, delta in zip("abc", (-0.3, -0.1, 0.0), strict=True)
    ]
    inputs = frame(spark, DOCUMENTS, *DATED), frame(spark, NON_GAAP_DELTAS, *deltas), frame(spark, COMPANIES)
    months = non_gaap_monthly_deltas(*inputs, None)
    tests = {row.year: row for row in non_gaap_tests(months, None).collect()}
    assert {year: (row.documents, row.documents_with_mentions) for year, row in tests.items()} == {
        2020: (2, 2),
        None: (3, 2),
    }
    assert (tests[2020].mean_delta, tests[2020].t_value) == pytest.approx((-0.2, -2))


def test_a_company_is_one_cluster_across_years_and_identifiers(spark):
    owners = [{"cik": 1}, {"ticker": "A"}, {}, {"cik": 2}, {"cik": 2}, {"cik": 2}]
    documents = [{"doc_id": str(n), "kind": "filing", **at(2020 + n % 2), **each} for n, each in enumerate(owners)]
    deltas = [{"doc_id": str(n), "scorer": "henry", "delta": each / 10} for n, each in enumerate([1, 2, 3, 2, 4, 6])]
    inputs = frame(spark, DOCUMENTS, *documents), frame(spark, NON_GAAP_DELTAS, *deltas)
    months = non_gaap_monthly_deltas(*inputs, frame(spark, COMPANIES, {"cik": 1, "ticker": "A"}), None)
    tests = {row.year: row for row in non_gaap_tests(months, None).collect()}
    assert {year: row.companies for year, row in tests.items()} == {None: 3, 2020: 3, 2021: 2}
    assert tests[None].t_value == pytest.approx(3 / 0.75**0.5)


def test_mix(spark):
    mentions = [
        {"doc_id": name, "measure": measure}
        for name, measure in (("a", "ebit"), ("a", "ebit"), ("b", "ffo"), ("c", "ffo"))
    ]
    months = non_gaap_monthly_mentions(
        frame(spark, DOCUMENTS, *DATED), frame(spark, NON_GAAP_MENTIONS, *mentions), None
    )
    mix = non_gaap_mix(months, None)
    assert {tuple(row)[1:] for row in mix.collect()} == {
        (2020, "ebit", 2, 1, 2 / 3),
        (2020, "ffo", 1, 1, 1 / 3),
        (None, "ebit", 2, 1, 0.5),
        (None, "ffo", 2, 2, 0.5),
    }


def test_an_amendment_links_to_the_earlier_filing_of_its_period(spark):
    filings = [
        ("old", "10-K", 2018, 2019),
        ("it", "10-K405", 2019, 2020),
        ("late", "10-K", 2019, 2022),
        ("fix", "10-K/A", 2019, 2021),
        ("orphan", "10-Q/A", 2019, 2021),
    ]
    rows = [
        {"doc_id": name, "cik": 7, "form": form, "period": date(period, 12, 31), "available_at": datetime(filed, 3, 1)}
        for name, form, period, filed in filings
    ]
    links = amendments(frame(spark, DOCUMENTS, *rows), context_for(amendments, spark))
    assert dict(links.collect()) == {"fix": "it", "orphan": None}


def test_sentences_come_from_the_recovered_section_and_never_twice(spark):
    text = "See the report.\nExhibits follow.\nSales rose."
    spans = [("7", "mdna", False, 0, 15), ("15", "exhibits", True, 16, 44), ("7", "mdna", True, 33, 44)]
    parts = [
        dict(zip(["item", "topic", "is_preferred", "start_offset", "end_offset"], span, strict=True), doc_id="a")
        for span in spans
    ]
    rows = sentences(
        frame(spark, DOCUMENTS, {"doc_id": "a", "text": text, "table_spans": []}),
        frame(spark, SECTIONS, *parts),
        None,
        context_for(sentences, spark),
    )
    assert sorted((row.item, row.text) for row in rows.collect()) == [("15", "Exhibits follow."), ("7", "Sales rose.")]


def test_a_parsers_fault_rejects_one_document(spark):
    def parse(row):
        yield row
        int(row["doc_id"])

    rows = flat_map(spark.createDataFrame([("1",), ("x",)], "doc_id string"), parse, [DOC_ID, REJECT_REASON]).collect()
    assert [(row.doc_id, "ValueError" in (row.reject_reason or "")) for row in rows] == [("1", False), ("x", True)]
