import json

import pyarrow as pa
import pytest

from finlake.errors import FinlakeError, UsageError
from finlake.query.similar import Firms
from finlake.schemas.firms import FIRM_EMBEDDINGS, FIRM_VECTORS
from finlake.schemas.market import COMPANIES
from finlake.store.commits import overwrite_small
from finlake.store.tables import Store
from finlake.udfs.firms.lsa import Lsa, LsaTrainer
from tests.lakes import finlake
from tests.trades import description

PLAIN = {"corpus": "business", "method": "lsa", "is_default": True, "doc_ids": []}
FIRMS = [
    (1, "MAR.B", "Marrow Glass", 2021, [1, 0]),
    (1, "MAR.B", "Marrow Glass", 2020, [0, 1]),
    (2, "MILL", "Marrow Mills", 2021, [0.6, 0.8]),
    (3, None, "O'Tin", 2021, [0, 1]),
    (3, None, "O'Tin", 2020, [0.6, 0.8]),
    (1, "MAR.B", "Marrow Glass", 2022, [1, 0]),  # a year that has only begun
]


def store_of(folder, firms):
    store = Store(str(folder))
    rows = [dict(zip(("cik", "ticker", "company", "year", "vector"), firm, strict=True)) for firm in firms]
    overwrite_small(store, FIRM_VECTORS, [PLAIN | row | {"firm": str(row["cik"])} for row in rows])
    return store


@pytest.fixture
def store(tmp_path):
    store = store_of(tmp_path, FIRMS)
    overwrite_small(store, COMPANIES, [{"cik": 1, "ticker": "MAR.A", "source": "s", "source_stamp": ""}])
    return store


@pytest.mark.parametrize("name", ["1", "0000000001", "mar-b", " MARROW GLASS", "glass", "MAR.A"])
def test_a_company_by_any_of_its_names(store, name):
    found = Firms(store, None, None, 5).near_company(name).rows
    assert [(row[0], row[1], row[4]) for row in found] == [(1, 2, 2021), (2, 3, 2021)]
    assert [row[5] for row in found] == pytest.approx([0.6, 0])


@pytest.mark.parametrize(
    ("name", "year", "message"),
    [
        ("marrow", None, r"Marrow Glass \(1\); Marrow Mills"),
        ("x' OR 1 --", None, "no firm"),
        ("GLA", None, "no firm"),
        ("2", 2020, "from 2021"),
    ],
)
def test_an_unclear_company_is_not_guessed(store, name, year, message):
    with pytest.raises(UsageError, match=message):
        Firms(store, None, year, 5).near_company(name)


def test_positions_on_an_axis(store):
    found = Firms(store, "LSA", None, 5).between("1", "o'tin").rows
    assert [row[0] for row in found] == [1, 2, 3]
    assert [each for row in found for each in row[4:]] == pytest.approx([0, 0, 0.6, 0.08**0.5, 1, 0], abs=1e-6)


def test_a_theme_finds_its_trade(tmp_path):
    names, texts = list("012345678"), list(map(description, range(9)))
    (folder := Store(str(tmp_path)).models / "fitted").mkdir(parents=True)
    LsaTrainer(False, 3)(pa.table({"doc_id": names, "firm": names, "text": texts, "risks": [None] * 9}), folder)
    store = store_of(tmp_path, [(n, None, None, 2021, Lsa(folder).of_firm("", texts[n], None)) for n in range(9)])
    overwrite_small(store, FIRM_EMBEDDINGS, [PLAIN | {"doc_id": "0", "fingerprint": "fitted", "vector": []}])
    firms = Firms(store, None, None, 3)
    assert {row[1] for row in firms.near_theme("Copper ore").rows} == {1, 4, 7}
    with pytest.raises(FinlakeError, match="none of the theme's words"):
        firms.near_theme("zebras")


def test_the_command(store):
    printed = finlake("--lake", store.root, "similar", "Marrow", "Glass", "--year=2020", "--format=jsonl").stdout
    assert (json.loads(printed)["company"], json.loads(printed)["similarity"]) == ("O'Tin", pytest.approx(0.8))
    assert "name one of" in finlake("--lake", store.root, "similar", "1", "--theme", "tin", status=2).stderr
