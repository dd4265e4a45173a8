import math
from datetime import date

import pytest

from finlake.errors import UsageError
from finlake.query.search import Search, search
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.store.commits import overwrite_small
from finlake.store.tables import Store
from finlake.udfs.text.passages import best_passage, query_terms
from tests.lakes import finlake

TEXTS = {
    ("a", "1A", "risk_factors"): "Tariffs may hurt. A tariff hurt our supply chain.",
    ("a", "7", "mdna"): "Sales rose despite a tariff on tin, and the chain of supply held.",
    ("b", "7", "mdna"): "Sales fell.",
}


@pytest.fixture
def store(tmp_path):
    store = Store(str(tmp_path / "lake"))
    plain = dict.fromkeys(["kind", "source", "available_basis", "text", "digest", "source_stamp"], "")
    documents = [("a", 7, "Marrow Glass", date(2020, 3, 1)), ("b", 8, "O'Tin", date(2021, 3, 1))]
    overwrite_small(
        store,
        DOCUMENTS,
        [plain | dict(zip(["doc_id", "cik", "company", "filed_on"], row, strict=True)) for row in documents],
    )
    found = {"origin": "filed", "status": "found", "is_preferred": True}
    overwrite_small(
        store,
        SECTIONS,
        [
            found | {"doc_id": doc_id, "item": item, "topic": topic, "text": text}
            for (doc_id, item, topic), text in TEXTS.items()
        ],
    )
    return store


def hits(store, words, **options):
    return [(row[5], row[4]) for row in search(store, Search(words, **options)).rows]


def test_a_worked_example(store):
    sizes = list(map(len, TEXTS.values()))
    expected = math.log(1 + 1.5 / 2.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * sizes[0] * 3 / sum(sizes)))
    assert search(store, Search("TARIFFS")).rows[0][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        ("tariff", {}, [("a", "1A"), ("a", "7")]),
        ("tariff", {"weights": {"mdna": 3}}, [("a", "7"), ("a", "1A")]),
        ("tariff", {"items": ["1a"]}, [("a", "1A")]),
        ('"supply chains"', {}, [("a", "1A")]),
        ("sales", {"companies": ["o'tin"]}, [("b", "7")]),
        ("sales", {"companies": ["0007"]}, [("a", "7")]),
        ("sales", {"since": date(2021, 1, 1)}, [("b", "7")]),
        ("sales", {"until": date(2019, 1, 1)}, []),
        ("'); DROP VIEW x; -- (.*", {}, []),
    ],
)
def test_weights_and_filters(store, words, options, expected):
    assert hits(store, words, **options) == expected


def test_the_passage_holds_the_most_terms():
    text = "Tin rose. " + "Nothing here. " * 40 + "A tariff on tin came. " + "Nothing here. " * 40
    assert best_passage(text, [term.pattern for term in query_terms("tin tariff")]).startswith("A tariff on tin came.")
    with pytest.raises(UsageError):
        query_terms("!!")


def test_the_command(store):
    lines = finlake("--lake", store.root, "search", "tariff", "--item", "Item 7", "--since", "2020").stdout.splitlines()
    assert lines[0].startswith("1. Marrow Glass 2020-03-01, Item 7, a (score")
    assert lines[1].strip() == TEXTS["a", "7", "mdna"]
