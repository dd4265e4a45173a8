"""Records, status, snapshots, maintenance and the catalog."""

import json
import os
from dataclasses import replace
from datetime import timedelta

import pytest
from pyspark.sql import functions as F

from finlake.catalog.discovery import discovered
from finlake.errors import FinlakeError, UsageError
from finlake.query.metastore import register
from finlake.runner.health import health
from finlake.runner.maintain import maintain
from finlake.runner.run import run
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.store.commits import append
from finlake.store.paths import files_under
from finlake.store.records import Record, past_records, save_record
from finlake.store.snapshots import create_snapshot, drop_snapshot, open_snapshot
from finlake.store.state import load_state, save_state
from tests.lakes import commits, finlake, query
from tests.runner.toys import WORDS, contents, expected, only, set_documents, toy_jobs, words


def data_files(session, table):
    return sorted((session.store.root / table.name).glob("*.parquet"))


def test_a_run_leaves_a_record_and_an_idle_one_no_new_file(new_session):
    session = new_session(sentiment__scope="non_gaap")
    set_documents(session, {"a": "x yy", "b": "bad"})
    run(session, toy_jobs(1), ["words"])
    [record] = past_records(session.store, 9)
    assert (record["command"], record["status"], record["settings"]["sentiment"]["scope"]) == (
        "run",
        "succeeded",
        "non_gaap",
    )
    assert record["counts"] == {"rows_written": 2, "rejected": 1, "tokens_computed": 0}
    assert record["tables"][0]["documents"] == 2 and 0 < record["tables"][0]["seconds"] <= record["seconds"]

    before = [entry.path for entry in files_under(session.store.root)]
    run(session, toy_jobs(1), ["words"])
    assert [entry.path for entry in files_under(session.store.root)] == before
    assert health(session)["last_run"]["is_idle"]

    broken = replace(
        words(2), build=lambda documents, context: documents.select("doc_id", F.raise_error("no way").alias("word"))
    )
    with pytest.raises(Exception, match=r"no way|void"):
        run(session, only(broken))
    record = past_records(session.store, 1)[0]
    assert (record["status"], record["working_on"]) == ("failed", "words") and record["error"]


def test_a_monitor_learns_of_stale_tables_and_killed_runs(new_session):
    session = new_session()
    status = ["--lake", session.store.root, "status", "--json", "--check"]
    assert "there is no lake" in json.loads(finlake(*status, status=1).stdout)["problems"][0]
    set_documents(session, {"a": "x"})
    run(session, discovered(), ["amendments"])
    assert json.loads(finlake(*status, "--max-age-hours", 1).stdout)["is_healthy"]
    assert health(session, 0)["problems"] == ["no run has begun in the last 0 hours"]

    save_record(session.store, Record("ingest filings", "failed", error="no room"))
    assert health(session)["problems"] == ["the last ingest filings ended as failed: no room"]
    save_record(session.store, Record("ingest filings", "succeeded"))

    set_documents(session, {"a": "y"})
    with session.store.writing():
        save_record(session.store, Record("run"))
        assert health(session)["last_run"]["status"] == "running"
    found = json.loads(finlake(*status, status=1).stdout)
    assert found["problems"] == ["amendments: behind documents", "the last run ended as killed"]
    assert found["stale_tables"] == [each["table"] for each in found["tables"] if each["is_stale"]] == ["amendments"]


def test_maintenance_changes_no_row_and_spares_snapshots(new_session, monkeypatch):
    session, first, second = new_session(run__batch_documents=1), {"a": "x", "b": "y"}, {"a": "z", "b": "y", "c": "w"}
    store = session.store
    set_documents(session, first)
    run(session, toy_jobs(1), ["totals"])
    create_snapshot(store, "Paper-1")
    set_documents(session, second)
    run(session, toy_jobs(1), ["totals"])
    orphan, staged = store.root / "words" / "of-a-killed-write.parquet", store.staging_folder() / "left"
    old_model, encoder = store.models / "old" / "summary.json", store.models / "tuned" / "config.json"
    for path in (orphan, staged, old_model, encoder):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    os.utime(old_model, (0, 0))  # but it may have been in use until today
    for name in "ab":
        session.spark.createDataFrame([(name,)], "text_hash string").write.parquet(str(store.cache / "model"), "append")

    before, stamp = files_under(store.root), store.table_version(WORDS)
    planned = maintain(session, timedelta(0), is_dry_run=True)
    assert files_under(store.root) == before and sum(each.deleted_files for each in planned) > 0
    tidied = {each.name: each for each in maintain(session, timedelta(days=7))}
    assert (tidied["words"].files_before, tidied["words"].files_after, tidied["words"].deleted_files) == (3, 1, 0)
    assert orphan.exists() and old_model.exists() and not staged.exists()
    assert sorted(map(tuple, session.spark.read.parquet(str(store.cache / "model")).collect())) == [("a",), ("b",)]
    assert len(list(store.cache.glob("model/*.parquet"))) == 1

    maintain(session, timedelta(0))
    assert len(data_files(session, WORDS)) == 1 and not old_model.exists() and encoder.exists()
    assert contents(session) == expected(second, 1) | {"sizes": []}
    assert sorted(map(tuple, open_snapshot(store, "paper-1").read(session.spark, WORDS).collect())) == [
        ("a", "x"),
        ("b", "y"),
    ]
    reply = finlake(
        "--lake", store.root, "sql", "SELECT text FROM documents ORDER BY 1", "--snapshot=paper-1", "--format=csv"
    )
    assert reply.stdout.split() == ["text", "x", "y"]
    before = commits(session)
    assert {each.result for each in run(session, toy_jobs(1), ["totals"])} == {"up to date"} and commits(
        session
    ) == before

    drop_snapshot(store, "paper-1")
    maintain(session, timedelta(0))
    assert len(data_files(session, DOCUMENTS)) == 1 and list(store.root.glob("*/_kept/*")) == []

    # Delta forgets old commits, and a run may die just after the commit that follows a compaction.
    session.spark._jvm.org.apache.spark.sql.delta.DeltaLog.forTable(
        session.spark._jsparkSession, str(store.root / "words")
    ).checkpoint()
    for path in sorted((store.root / "words" / "_delta_log").glob("*.json"))[:-1]:
        path.unlink()
    assert new_session().store.table_version(WORDS) == stamp
    save_state(store, WORDS, replace(load_state(store, WORDS), is_pending=True))
    append(
        store, WORDS, session.spark.createDataFrame([("d", "v", None)], "doc_id string, word string, available_on date")
    )
    assert load_state(store, WORDS).output == stamp


def test_a_file_that_was_replaced_today_stays_however_old_it_is(new_session, tmp_path):
    session = new_session()
    set_documents(session, {"a": "x"})
    folder = session.store.root / DOCUMENTS.name
    folder.symlink_to(folder.rename(tmp_path / "larger disk"))
    [first] = data_files(session, DOCUMENTS)
    os.utime(first, (0, 0))
    set_documents(session, {"a": "y"})
    maintain(session, timedelta(days=1))
    assert first.exists() and query(session, "SELECT text FROM documents") == [("y",)]
    maintain(session, timedelta(0))
    assert not first.exists() and query(session, "SELECT text FROM documents") == [("y",)]


def test_a_snapshot_is_never_replaced_or_written_to(new_session):
    session = new_session()
    set_documents(session, {"a": "x"})
    pinned = create_snapshot(session.store, "one")
    for name, message in {"ONE": "already", "../x": "letters", "": "letters"}.items():
        with pytest.raises(UsageError, match=message):
            create_snapshot(session.store, name)
    with pytest.raises(UsageError, match="cannot be changed"), pinned.writing():
        pass
    assert not pinned.exists(SECTIONS)


def test_the_catalog_has_the_tables_with_their_comments(new_session, spark):
    session, other = new_session("a lake's folder"), new_session("other")
    for each in (session, other):
        set_documents(each, {"a": "x"})
    before = commits(session)
    assert (
        register(spark, session.store, "research")
        == register(spark, session.store, "research")
        == ["research.documents"]
    )
    comments = {each.name: each.description for each in spark.catalog.listColumns("research.documents")}
    assert comments == {column.name: column.description for column in DOCUMENTS.columns}
    assert spark.sql("SELECT text FROM research.documents").first()[0] == "x" and commits(session) == before
    with pytest.raises(FinlakeError, match="is another table"):
        register(spark, other.store, "research")
    spark.sql("DROP DATABASE research CASCADE")
    assert query(session, "SELECT text FROM documents") == [("x",)]
