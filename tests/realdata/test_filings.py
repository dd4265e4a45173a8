import json
import subprocess
import sys

import pytest

from tests.lakes import finlake, sql, write_jsonl
from tests.realdata.data import EDGAR, SHARED

pytestmark = pytest.mark.realdata


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = tmp_path_factory.mktemp("filings") / "lake"
    options = ["--lake", lake, "--profile", "demo", "--set", "sentiment.scope=non_gaap"]
    finlake(*options, "ingest", "filings", EDGAR / "filings")
    finlake(*options, "run")
    return lake


def test_every_file_is_ingested(lake):
    sources = {row["source"] for row in sql(lake, "SELECT source FROM documents")}
    assert sources == set(map(str, (EDGAR / "filings").iterdir()))
    assert sql(lake, "FROM rejects") == []


def test_item_boundaries(lake, tmp_path):
    found = sql(
        lake, "SELECT source AS file, item, s.text FROM sections s JOIN documents USING (doc_id) WHERE origin = 'filed'"
    )
    command = [
        sys.executable,
        SHARED / "tools" / "score_items.py",
        EDGAR / "gold" / "items.jsonl",
        write_jsonl(tmp_path / "found.jsonl", *found),
    ]
    scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    print(scores)
    assert min(scores["f1_all"], scores["f1_core"]) >= 0.98


def test_the_model_scores_annual_reports_end_to_end(lake):
    [scored] = sql(
        lake,
        "SELECT count(tone) AS documents, sum(sentences) AS sentences FROM non_gaap_deltas JOIN documents USING (doc_id) "
        "WHERE scorer = 'model' AND form LIKE '10-K%' AND sentences > 50",
    )
    print(scored)
    assert scored["documents"] >= 10
    assert sql(lake, "FROM sentence_sentiment WHERE abs(positive + negative - 1) > 1e-5") == []
