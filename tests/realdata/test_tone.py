import re

import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from tests.lakes import finlake, sql, write_jsonl
from tests.realdata.data import FINANCE, panel_items

pytestmark = pytest.mark.realdata

SCORERS = ("qdap", "harvard_gi", "henry", "loughran_mcdonald")
FIRMS = 62
"""A third of the panel, with four years each."""


def discussions():
    rows = panel_items("7")
    ciks = sorted({row["cik"] for row in rows})[::3]
    return [row for row in rows if row["cik"] in ciks]


def reference_sentences():
    table = (FINANCE / "SOURCES.md").read_text().partition("| Reference sentence")[2]
    rows = re.findall(r"^\| (.+?) \| (-?[\d.]+) \| (-?[\d.]+) \| (-?[\d.]+) \| (-?[\d.]+) \|$", table, re.M)
    return {text: dict(zip(SCORERS, map(float, values), strict=True)) for text, *values in rows}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel")
    lake = ["--lake", folder / "lake", "--profile", "demo", "--set", "non_gaap.scorers=lexicons"]
    lake += ["--set", "non_gaap.measures=paper"]
    for name in ("henry", "qdap"):
        finlake(*lake, "ingest", "lexicon", name, FINANCE / "lexicons" / f"{name}.csv")
    references = [{"id": text, "text": text} for text in reference_sentences()]
    finlake(*lake, "ingest", "texts", write_jsonl(folder / "texts.jsonl", *references, *discussions()))
    finlake(*lake, "run", "non_gaap_tests", "section_changes")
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
    assert count["n"] == 4 * FIRMS
    tests = sql(lake, "FROM non_gaap_tests WHERE kind = 'filing' AND year IS NULL ORDER BY scorer")
    # The same statistics by another route.
    again = sql(
        lake,
        "SELECT avg(delta) AS mean, avg(delta) / stddev_samp(delta) * sqrt(count(delta)) AS t, list(delta) AS deltas, "
        "list(cik) AS ciks FROM non_gaap_deltas JOIN documents USING (doc_id) "
        "WHERE kind = 'filing' AND delta IS NOT NULL GROUP BY scorer ORDER BY scorer",
    )
    assert len(tests) == 4
    for row, other in zip(tests, again, strict=True):
        print(row)
        assert (row["mean_delta"], row["t_value_unclustered"]) == pytest.approx((other["mean"], other["t"]))
        residuals = (pd.Series(other["deltas"]) - other["mean"]).groupby(other["ciks"]).sum()
        error = (FIRMS / (FIRMS - 1) * (residuals**2).sum()) ** 0.5 / row["documents"]
        assert (row["companies"], row["t_value"]) == pytest.approx((FIRMS, other["mean"] / error))
        assert abs(row["t_value"]) < 0.75 * abs(row["t_value_unclustered"])
        assert row["documents"] > 240
        assert 0.7 < row["documents_with_mentions"] / row["documents"] < 0.9


def test_changes_in_the_panel(lake):
    pairs = sql(
        lake,
        "SELECT c.* EXCLUDE (added, removed), d.filing_year - p.filing_year AS years, d.cik = p.cik AS is_own "
        "FROM section_changes c JOIN documents d USING (doc_id) JOIN documents p ON p.doc_id = previous_id "
        "WHERE cosine IS NOT NULL ORDER BY doc_id",
    )
    assert 177 <= len(pairs) <= 3 * FIRMS
    assert all(pair["years"] == 1 and pair["is_own"] for pair in pairs)
    for pair in pairs[::40]:
        texts = sql(
            lake,
            "SELECT string_agg(text, ' ') AS text FROM sentences "
            f"WHERE doc_id IN ('{pair['doc_id']}', '{pair['previous_id']}') GROUP BY doc_id",
        )
        counts = CountVectorizer(token_pattern=r"[^\W\d_]+").fit_transform(row["text"] for row in texts)
        assert pair["cosine"] == pytest.approx(cosine_similarity(counts)[0, 1], abs=1e-3)
