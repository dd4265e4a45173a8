import re

import pytest

from tests.lakes import finlake, sql, write_jsonl
from tests.realdata.data import FINANCE, panel_items

pytestmark = pytest.mark.realdata

SCORERS = ("qdap", "harvard_gi", "henry", "loughran_mcdonald")


def reference_sentences():
    table = (FINANCE / "SOURCES.md").read_text().partition("| Reference sentence")[2]
    rows = re.findall(r"^\| (.+?) \| (-?[\d.]+) \| (-?[\d.]+) \| (-?[\d.]+) \| (-?[\d.]+) \|$", table, re.M)
    return {text: dict(zip(SCORERS, map(float, values), strict=True)) for text, *values in rows}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel")
    lake = ["--lake", folder / "lake", "--profile", "demo", "--set", "non_gaap.scorers=lexicons"]
    for name in ("henry", "qdap"):
        finlake(*lake, "ingest", "lexicon", name, FINANCE / "lexicons" / f"{name}.csv")
    references = [{"id": text, "text": text} for text in reference_sentences()]
    finlake(*lake, "ingest", "texts", write_jsonl(folder / "texts.jsonl", *references, *panel_items("7")))
    finlake(*lake, "run", "non_gaap_tests")
    return folder / "lake"


def test_the_reference_sentences(lake):
    expected = reference_sentences()
    assert len(expected) == 6
    found = sql(
        lake, "SELECT doc_id, scorer, tone FROM non_gaap_deltas JOIN documents USING (doc_id) WHERE kind = 'other'"
    )
    assert len(found) == 24
    for row in found:
        assert row["tone"] == pytest.approx(expected[row["doc_id"]][row["scorer"]], abs=5e-5), row


def test_the_panel(lake):
    [count] = sql(lake, "SELECT count(*) AS n FROM sections")
    assert count["n"] == 744
    tests = sql(lake, "FROM non_gaap_tests WHERE kind = 'filing' AND year IS NULL ORDER BY scorer")
    # The same statistics by another route.
    again = sql(
        lake,
        "SELECT avg(delta) AS mean, avg(delta) / stddev_samp(delta) * sqrt(count(delta)) AS t FROM non_gaap_deltas "
        "JOIN documents USING (doc_id) WHERE kind = 'filing' GROUP BY scorer ORDER BY scorer",
    )
    assert len(tests) == 4
    for row, other in zip(tests, again, strict=True):
        print(row)
        assert (row["mean_delta"], row["t_value"]) == pytest.approx((other["mean"], other["t"]))
        assert row["documents"] > 720
        assert 0.7 < row["documents_with_mentions"] / row["documents"] < 0.9
