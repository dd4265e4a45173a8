"""A change costs what it can reach, and the tables are laid out so that readers can skip the rest."""

import json
import threading
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import duckdb
import polars as pl
import pytest
from pyspark.sql import functions as F

from finlake.ingest.writing import write_rows
from finlake.jobs.job import Use, optional
from finlake.runner import update
from finlake.runner.maintain import maintain
from finlake.runner.planner import Planner
from finlake.runner.run import run
from finlake.runner.sizes import sizes_of
from finlake.schemas.days import day_of
from finlake.schemas.market import PRICES
from finlake.schemas.sources import DOCUMENTS
from finlake.store.records import past_records
from finlake.store.state import staleness
from tests.lakes import frame, query
from tests.runner import timed_toys as timed
from tests.runner.toys import (
    SIZES,
    WORDS,
    change_documents,
    change_rows,
    document_rows,
    only,
    peers,
    rows_of,
    sizes,
    words,
)


def at(year, month=6, day=1):
    return datetime(year, month, day, 12, tzinfo=UTC)


TEXTS = {"old": "x a", "spring": "x b", "summer": "x c", "rival": "y d", "late": "x e"}
TIMES = {"old": at(2015), "spring": at(2020, 5), "summer": at(2020), "rival": at(2020), "late": at(2021)}


def test_a_change_opens_and_computes_only_what_it_reaches(new_session):
    session, jobs = new_session(), only(words(1), timed.earlier, timed.quoted)
    store, prices = session.store, [{"security_id": "s", "date": date(2015, 6, 2), "source": "s"}]
    change_documents(session, TEXTS, TIMES)
    change_rows(session, PRICES, prices)
    run(session, jobs)
    old = {
        table: store.data_files(table, {day_of(at(2015)), day_of(at(2015, 6, 2))})
        for table in (DOCUMENTS, WORDS, PRICES)
    }
    for [file] in old.values():
        (store.root / file.path).rename(file.path + ".away")  # to open it is now an error

    new = document_rows({"winter": "x f"}, {"winter": at(2020, 2, 1)}), [prices[0] | {"date": date(2021, 6, 3)}]
    for table, rows in zip((DOCUMENTS, PRICES), new, strict=True):
        write_rows(session, table, frame(session.spark, table, *rows), None, [])
    planned = sizes_of(store, Planner(store, session.settings, jobs).plan())
    results = {each.table: each.result for each in run(session, jobs)}
    assert results == {
        "words": "wrote 2 rows for 1 documents",
        "earlier": "wrote 2 rows for 2 documents",  # itself and "spring", but neither "summer" nor the rival
        "quoted": "wrote 1 rows for 2 documents",
    }
    traffic = past_records(store, 1)[0]["traffic"]
    assert traffic["words"]["files_written"] == planned["words"].files_written == 1
    [added] = (each for each in store.data_files(WORDS) if each.span("doc_id") == ("winter", "winter"))
    assert traffic["words"]["bytes_written"] == added.size
    assert 0.5 < sum(each.bytes_read for each in planned.values()) / sum(e["bytes_read"] for e in traffic.values()) < 2


def test_readers_skip_the_files_of_other_times(new_session, spark):
    session = new_session()
    store, folder = session.store, str(session.store.root / "words")
    change_documents(session, TEXTS | {"undated": "z"}, TIMES)
    run(session, only(words(1)))
    change_documents(session, TEXTS | {"undated": "z", "new": "x"}, TIMES | {"new": at(2021, 7)})
    run(session, only(words(1)))
    maintain(session, timedelta(0))
    assert sorted(each.name.split("-")[0] for each in store.data_files(WORDS)) == ["2015", "2020", "2021", "undated"]
    assert query(session, "SELECT count(*) FROM words WHERE available_on >= '2021-01-01'") == [(3,)]
    assert query(session, "FROM words WHERE doc_id = 'new'") == [("new", "x")]
    footers = f"parquet_metadata({store.files(WORDS)}) WHERE path_in_schema = 'available_on' AND stats_max >= '2021'"
    assert duckdb.sql(f"SELECT stats_min, stats_max FROM {footers}").fetchall() == [("2021-06-01", "2021-07-01")]

    for table in (WORDS, DOCUMENTS):
        for file in store.data_files(table):
            if not file.name.startswith(("2021", "undated")):  # Polars opens a file that has only NULLs
                (store.root / file.path).write_bytes(b"to open it is an error")
    assert len(pl.scan_delta(folder).filter(pl.col("available_on") >= date(2021, 1, 1)).collect()) == 3
    assert len(spark.read.format("delta").load(folder).where("available_on >= '2021-01-01'").collect()) == 3
    documents = spark.read.format("delta").load(str(store.root / "documents"))
    assert len(documents.where("available_at >= '2021-06-01 12:00:00'").collect()) == 2


def test_finished_years_can_be_queried_during_a_backfill(new_session, monkeypatch):
    session, seen, save = new_session(run__batch_documents=3), [], update.save_state
    change_documents(session, TEXTS, TIMES)

    def look(store, table, state):
        save(store, table, state)
        if table is SIZES and not state.is_pending:
            seen.append(
                ([name for name, _ in rows_of(session, SIZES)], len(rows_of(session, WORDS)), staleness(store, SIZES))
            )

    monkeypatch.setattr(update, "save_state", look)
    run(session, only(words(1), sizes))
    assert (["old"], 2, "is unfinished from 2020-05-01 on") in seen
    assert seen[-1] == (sorted(TEXTS), 10, None)


def test_independent_jobs_run_side_by_side_and_one_failure_stops_the_run(new_session):
    session, meeting = new_session(), threading.Barrier(2, timeout=60)
    change_documents(session, {"a": "x"})

    def waits(documents, context):
        meeting.wait()
        return words(1)(documents, context)

    def fails(documents, context):
        meeting.wait()
        raise KeyError("no way")

    with pytest.raises(KeyError, match="no way"):
        run(session, only(replace(words(1), build=waits), replace(peers, build=fails)))
    assert past_records(session.store, 1)[0]["working_on"] == "peers"
    assert run(session, only(words(1), peers))[1].result == "wrote 1 rows for 1 documents"
    assert rows_of(session, WORDS) == [("a", "x")]


def counted(documents, words, context):
    return documents.join(words, "doc_id", "left").groupBy("doc_id").agg(F.count("word").alias("count"))


def with_a_model(version=1):
    reader = replace(sizes, inputs=["documents", optional("words")], build=counted, version=version)
    return only(replace(words(1), models=[Use("sentiment")]), reader)


def test_without_models_no_outdated_score_is_used_and_a_later_run_catches_up(new_session, tiny_model):
    session, frugal = (new_session(sentiment__model=tiny_model, run__models=each) for each in (True, False))
    change_documents(session, {"a": "x y", "b": "x"}, {"a": at(2020), "b": at(2020)})
    run(session, jobs := with_a_model())
    change_documents(session, {"a": "y x", "b": "x"}, {"a": at(2020), "b": at(2020)})
    assert "run.models" in run(frugal, jobs)[0].result
    assert rows_of(session, SIZES) == [("a", 0), ("b", 1)]
    assert run(session, jobs)[0].result == "wrote 0 rows for 1 documents"
    assert rows_of(session, SIZES) == [("a", 2), ("b", 1)]
    assert json.loads((session.store.state / "sizes.json").read_text())["provisional_days"] == []


def test_scores_stay_in_use_without_models_after_a_migration(new_session, tiny_model):
    session, frugal = (new_session(sentiment__model=tiny_model, run__models=each) for each in (True, False))
    change_documents(session, {"a": "x y"}, {"a": at(2020)})
    run(session, with_a_model())
    for table in (DOCUMENTS, WORDS, SIZES):
        with session.store.altering(table) as delta:
            delta.alter.set_table_properties({"finlake.formatVersion": "2"}, raise_if_not_exists=False)
    assert run(frugal, with_a_model(version=2))[1].result == "wrote 0 rows for 1 documents"
    assert (session.store.format_of(WORDS), rows_of(session, SIZES)) == (3, [("a", 2)])
