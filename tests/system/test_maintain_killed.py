"""`maintain`, killed at each of its steps."""

from datetime import timedelta

import duckdb
import pytest

from finlake.query.sql import with_duckdb
from finlake.runner.maintain import maintain
from finlake.runner.planner import Planner
from finlake.runner.run import run
from finlake.store.snapshots import create_snapshot, drop_snapshot, open_snapshot
from tests.kills import remains
from tests.runner.toys import contents, expected, set_documents, toy_jobs

pytestmark = pytest.mark.system

NIGHTS = [{"a": "u"}, {"a": "x", "b": "y"}, {"a": "z", "b": "y", "c": "w", "d": "bad"}]


def test_every_row_snapshot_and_cached_result_outlasts_it(new_session, monkeypatch, tmp_path):
    session = new_session(run__batch_documents=1)
    for name, texts in zip(("dropped", "paper", None), NIGHTS, strict=True):
        set_documents(session, texts)
        run(session, toy_jobs(1), ["totals"])
        if name:
            create_snapshot(session.store, name)
    drop_snapshot(session.store, "dropped")
    for name in "ab":
        results = session.spark.createDataFrame([(name,)], "text_hash string")
        results.write.parquet(str(session.store.cache / "model"), "append")

    def check(each):
        assert contents(each) == expected(NIGHTS[2], 1) | {"sizes": []}
        in_paper = with_duckdb(open_snapshot(each.store, "paper"), "FROM words ORDER BY ALL").rows
        assert list(map(tuple, in_paper)) == expected(NIGHTS[1], 1)["words"]
        cached = duckdb.sql(f"SELECT DISTINCT text_hash FROM '{each.store.cache}/model/*.parquet' ORDER BY 1")
        assert cached.fetchall() == [("a",), ("b",)]
        assert not any(step.is_due for step in Planner(each.store, each.settings, toy_jobs(1)).plan(["totals"]))

    with remains(session.store.root, tmp_path) as killed:
        tidied = maintain(session, timedelta(0))
    assert sum(each.deleted_files for each in tidied) >= 4 and len(killed) >= 10
    assert [each.name for each in tidied if each.files_after < each.files_before] == ["words", "_cache"]
    for each in (new_session(path.name) for path in killed):
        check(each)
        maintain(each, timedelta(0))
        check(each)
