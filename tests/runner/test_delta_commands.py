"""What users do to a lake's tables with Delta's own commands."""

import os
import time
from datetime import timedelta

import duckdb
from deltalake import DeltaTable

from finlake.export.export import Request, export
from finlake.runner.maintain import maintain
from finlake.runner.run import run
from finlake.schemas.sources import DOCUMENTS
from finlake.store.snapshots import create_snapshot, open_snapshot
from tests.lakes import command, commits, query
from tests.runner.toys import set_documents, toy_jobs


def vacuum(folder):
    DeltaTable(folder).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)


def test_a_snapshot_outlasts_vacuum(new_session, spark):
    session = new_session()
    folder = session.store.root / "documents"
    set_documents(session, {"a": "x"})
    [first] = folder.glob("*.parquet")
    create_snapshot(session.store, "paper")
    set_documents(session, {"a": "y"})
    options = {
        "spark.databricks.delta.retentionDurationCheck.enabled": False,
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": 1,  # or it takes 10,000 tasks to list the files
    }
    for name, value in options.items():
        spark.conf.set(name, value)
    spark.sql(f"VACUUM delta.`{folder}` RETAIN 0 HOURS")
    for name in options:
        spark.conf.unset(name)
    assert not first.exists()
    vacuum(folder)
    assert open_snapshot(session.store, "paper").read(spark, DOCUMENTS).first().text == "x"
    assert (
        command(folder.parent, "sql", "SELECT text FROM documents", "--snapshot=paper", "--format=csv") == "text\nx\n"
    )


def test_no_number_of_vacuums_makes_a_table_stale(new_session):
    session = new_session()
    set_documents(session, {"a": "x"})
    run(session, toy_jobs(1), ["words"])
    for folder in (session.store.root / name for name in ("documents", "words")):
        for _ in range(30):
            (folder / "left-over.parquet").touch()
            os.utime(folder / "left-over.parquet", (0, 0))
            vacuum(folder)
        assert DeltaTable(folder).version() > 50
    before = commits(session)
    assert [each.result for each in run(new_session(), toy_jobs(1), ["words"])] == ["up to date"]
    assert commits(session) == before


def test_an_export_of_changes_reports_a_restore(new_session, spark, tmp_path):
    session = new_session()
    set_documents(session, {"a": "x", "b": "y"})
    set_documents(session, {"a": "z", "c": "w"})
    export(session, Request(tmp_path / "whole", (DOCUMENTS,)))
    spark.sql(f"RESTORE delta.`{session.store.root / 'documents'}` TO VERSION AS OF 1")
    export(session, Request(tmp_path / "changes", (DOCUMENTS,), since=str(tmp_path / "whole")))
    changes = duckdb.sql(f"SELECT doc_id, text, _change FROM '{tmp_path}/changes/documents/*.parquet' ORDER BY 1")
    assert changes.fetchall() == [("a", "x", "update"), ("b", "y", "insert"), ("c", "w", "delete")]


def age(folder, days):
    """As if the table had been written so long ago."""
    then = time.time() - days * 86_400
    for path in folder.rglob("*"):
        os.utime(path, (then, then))


def test_versions_stay_for_as_long_as_maintain_was_once_told(new_session, spark):
    session = new_session()
    folder, first = session.store.root / "documents", "SELECT text FROM delta.`{}` VERSION AS OF 1"
    for text in "abc":
        set_documents(session, {"a": text})
    command(folder.parent, "maintain", "--keep-days", 90)
    DeltaTable(folder).create_checkpoint()
    age(folder, 60)
    # At its checkpoints, each of Delta's writers would delete a log that is 30 days old.
    for number in range(100):
        set_documents(session, {"a": f"x{number}"})
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.forTable(spark._jsparkSession, str(folder)).checkpoint()
    maintain(new_session())
    assert spark.sql(first.format(folder)).first().text == "a"

    age(folder, 91)
    maintain(new_session(), timedelta(days=90))
    assert not (folder / "_delta_log" / f"{1:020}.json").exists() and len(list(folder.glob("*.parquet"))) == 1
    assert query(session, "SELECT text FROM documents") == [("x99",)]
