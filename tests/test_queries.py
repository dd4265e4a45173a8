"""Each query of docs/queries.md, on rows that include those which it must not count."""

from datetime import UTC, date, datetime

import pytest
from pytest import approx

from finlake.catalog.discovery import discovered
from finlake.query.sql import with_duckdb
from finlake.store.commits import overwrite_small
from finlake.store.tables import Store
from tests.manual import manual_queries

LM = "loughran_mcdonald"
BLANKS = {"string": "", "integer": 0, "long": 0, "double": 0.0}


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def sentence(offset, text, only_figures=False):
    return {"start_offset": offset, "text": text, "only_figures": only_figures}


DOCUMENTS = [
    ("doc_id", "kind", "form", "cik", "company", "security_id", "available_at", "tone", "change_cosine"),
    ("ash23", "filing", "10-K", 1, "Ash", "ASH", at("2023-11-01"), 0.1, 0.905),
    ("ash24", "filing", "10-K", 1, "Ash", "ASH", at("2024-11-01"), 0.5, 0.91),
    ("ash24-amended", "filing", "10-K/A", 1, "Ash", "ASH", at("2024-12-01"), 0.9, 0.91),
    ("birch24", "filing", "10-K", 2, "Birch", "BIR", at("2024-03-01"), 0.2, 0.915),
    ("birch25", "filing", "10-K", 2, "Birch", "BIR", at("2025-01-02 14:31"), 0.9, None),  # a minute after the open
    ("cedar22", "filing", "10-K", 3, "Cedar", None, at("2022-03-01"), 0.0, 0.99),
    ("elm24", "filing", "10-K", 4, "Elm", None, at("2024-04-01"), None, None),
    ("undated", "filing", "10-K", 5, "Fir", None, None, 0.9, None),
    ("call1", "call", None, 1, "Ash", "ASH", at("2024-02-01 14:31"), 0.3, None),
    ("call2", "call", None, 1, "Ash", "ASH", at("2024-07-01 13:30"), 0.4, None),
    ("call3", "call", None, 1, "Ash", "ASH", at("2024-07-01 13:30"), 0.6, None),
    ("undated-call", "call", None, 2, "Birch", "BIR", None, 0.9, None),
]
DAYS = [date(2024, 2, 1), date(2024, 2, 2), date(2024, 6, 3), date(2024, 7, 1)]
ROWS = {
    "documents": DOCUMENTS,
    "features": DOCUMENTS,
    "prices": [("security_id", "date"), *(("ASH", day) for day in DAYS), ("BIR", DAYS[-1])],
    "volatility_labels": [
        ("doc_id", "horizon", "log_volatility", "known_at"),
        ("ash24", 3, -3.0, at("2024-11-05")),
        ("ash24", 30, -4.0, at("2024-12-13")),
        ("ash24-amended", 30, -5.0, at("2025-01-15")),
        ("birch24", 30, None, None),
        ("call1", 30, -2.0, at("2024-03-15")),
    ],
    "volatility_paths": [
        ("doc_id", "returns"),
        ("ash23", [0.5, 0.1, 0.1] + [0.0] * 27),
        ("ash24", [0.5] + [0.0] * 28 + [-0.01]),
        ("ash24-amended", [0.5] * 30),
        ("birch24", [0.5] * 29 + [None]),
    ],
    "section_changes": [
        ("doc_id", "item", "topic", "added"),
        ("ash24", "1A", "risk_factors", [sentence(0, "Tin is scarce."), sentence(20, "We owe $5.", only_figures=True)]),
        ("ash24", "7", "mdna", [sentence(90, "Sales rose.")]),
        ("birch24", "1A", "risk_factors", None),
    ],
    "call_tone": [
        ("doc_id", "part", "role", "scorer", "tone"),
        ("call1", "prepared", "executive", LM, 0.5),
        ("call1", "qa", "executive", LM, 0.25),
        ("call1", "all", "executive", LM, 0.4),
        ("call1", "prepared", "all", LM, 0.9),
        ("call1", "qa", "all", LM, 0.1),
        ("call1", "prepared", "executive", "model", 0.9),
        ("call1", "qa", "executive", "model", 0.1),
        ("call2", "prepared", "executive", LM, 0.5),
    ],
    "non_gaap_deltas": [
        ("doc_id", "scorer", "tone", "tone_without", "delta"),
        ("ash24", LM, 0.5, 0.25, -0.25),
        ("ash24", "model", 0.9, 0.1, -0.8),
        ("birch24", LM, 0.5, None, None),
        ("cedar22", LM, 0.5, 0.5, 0.0),
    ],
    "non_gaap_mentions": [
        ("doc_id", "mention_offset", "measure"),
        ("ash24", 0, "free_cash_flow"),
        ("ash24", 30, "ebitda"),
        ("ash24", 60, "ebitda"),
        ("birch24", 0, "ebitda"),
    ],
    "firm_peers": [
        ("firm", "cik", "year", "method", "is_default", "rank", "peer_cik", "known_at"),
        ("1", 1, 2023, "blend", True, 1, 3, at("2023-12-01")),
        ("1", 1, 2024, "blend", True, 1, 2, at("2024-12-01")),
        ("1", 1, 2024, "blend", True, 2, 4, at("2024-12-01")),
        ("1", 1, 2024, "blend", True, 6, 3, at("2024-12-01")),
        ("1", 1, 2024, "lsa", False, 1, 3, at("2024-12-01")),
        ("1", 1, 2025, "blend", True, 1, 3, at("2025-12-01")),
    ],
    "risk_omissions": [
        ("doc_id", "topic", "keywords", "peer_share", "evidence", "known_at"),
        ("birch24", 1, ["flood", "storm"], 0.75, "Floods may close a mill.", at("2024-12-01")),
        ("ash24", 1, ["flood", "storm"], 0.75, "Known too late.", at("2025-02-01")),
        ("undated", 1, ["flood", "storm"], 0.75, "Known at no time.", None),
    ],
    "volatility_forecasts": [
        ("doc_id", "horizon", "method", "is_default", "forecast"),
        ("ash24", 3, "past", True, -1.0),
        ("ash24", 30, "past", False, -3.0),
        ("ash24", 30, "price_only", False, -9.0),
        ("ash24", 30, "ridge", True, -3.5),
        ("birch24", 30, "past", True, -3.0),
        ("call1", 30, "ridge", True, -9.0),
    ],
}

EXPECTED = {
    "Each company's latest annual report on a date": [
        ("Ash", None, 0.5, 0.91, None),
        ("Birch", None, 0.2, 0.915, None),
        ("Elm", None, None, None, None),
    ],
    "A daily panel with the latest call": [
        ("ASH", DAYS[0], None, None),
        ("ASH", DAYS[1], "call1", 0.3),
        ("ASH", DAYS[2], None, None),
        ("ASH", DAYS[3], "call3", 0.6),
        ("BIR", DAYS[3], None, None),
    ],
    "A training set as of a date": [
        ("call1", "call", 0.3, None, None, -2.0),
        ("ash24", "filing", 0.5, None, None, -4.0),
    ],
    "Returns after a report has changed": [(0.9, 3, 2, approx((0.21 - 0.01) / 2)), (0.98, 1, 0, None)],
    "New sentences in the risk factors": [("Ash", at("2024-11-01"), "Tin is scarce.")],
    "Executives who sound worse under questioning": [(None, at("2024-02-01 14:31"), -0.25)],
    "Reports that non-GAAP sentences lift most": [("Ash", at("2024-11-01"), 0.25, ["ebitda", "free_cash_flow"])],
    "A company's tone against that of its peers": [("Ash", 1, approx(0.5 - 0.2))],
    "Risks that peers report and a company does not": [
        ("Birch", None, ["flood", "storm"], 0.75, "Floods may close a mill.")
    ],
    "Whether the default forecast beats past volatility": [(3, 1, 4.0, 4.0), (30, 1, 0.25, 1.0)],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(str(tmp_path_factory.mktemp("queries") / "lake"))
    for name, (header, *rows) in ROWS.items():
        required = [column for column in discovered().tables[name].columns if not column.nullable]
        blank = {column.name: BLANKS.get(str(column.type), []) for column in required}
        overwrite_small(store, discovered().tables[name], [blank | dict(zip(header, row, strict=True)) for row in rows])
    return store


def test_each_of_the_ten_has_a_worked_example():
    assert list(manual_queries()) == list(EXPECTED)
    assert len(EXPECTED) == 10


@pytest.mark.parametrize("heading", EXPECTED)
def test_a_query_gives_its_worked_rows(store, heading):
    assert list(with_duckdb(store, manual_queries()[heading]).rows) == EXPECTED[heading]
