"""Jobs that work a year at a time: what a change reaches, and that any history ends as a fresh build does."""

import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import spark_schema
from finlake.jobs.common.vintages import fit_vintage, of_its_year, window, with_vintage
from finlake.jobs.common.years import closing_of, is_of, year_of
from finlake.jobs.job import job
from finlake.runner import update
from finlake.runner.run import run
from finlake.schemas.columns import CUTOFF, DOC_ID, KNOWN_AT, VINTAGE, YEAR
from finlake.schemas.table import Table
from tests.runner.toys import COUNT, change_documents, only, rows_of

LEARNT = Table(
    "learnt", "The texts that a model saw.", ("vintage",), (VINTAGE, COUNT, CUTOFF, KNOWN_AT), time="vintage"
)
APPLIED = Table("applied", "A document's model.", ("doc_id",), (DOC_ID, COUNT, KNOWN_AT))
RUNNING = Table("running", "The documents of an unbroken run of years.", ("year",), (YEAR, COUNT), time="year")


@job(LEARNT, inputs=[window("documents")], unit="vintage", whole_if="firms.cutoff", settings=["firms.cutoff"])
def learnt(documents, context):
    texts = documents.withColumn("year", year_of())
    found = fit_vintage(texts, lambda rows: rows.count() or None, context.year, context.settings.firms.cutoff)
    rows = [(found.year, found.model, found.cutoff, found.known_at)] if found else []
    return context.spark.createDataFrame(rows, spark_schema(LEARNT.columns))


@job(APPLIED, inputs=["documents", of_its_year("learnt")], unit="document")
def applied(documents, learnt, context):
    return with_vintage(documents.withColumn("year", year_of()), learnt).select(*APPLIED.names)


@job(RUNNING, inputs=["documents"], unit="year", continues=True)
def running(documents, context):
    before = context.previous.first()["count"] if context.previous else 0
    own = documents.select(year_of()).where(is_of(context.year))
    return own.groupBy("year").agg((F.count("*") + before).alias("count"))


JOBS = only(learnt, applied, running)


def at(year, month=6, day=1):
    return datetime(year, month, day, 12, tzinfo=UTC)


def bring(session, times, jobs=JOBS):
    change_documents(session, dict.fromkeys(times, "x"), times)
    return {each.table: each.result for each in run(session, jobs)}


def expected(times):
    years = {name: time and time.year for name, time in times.items()}
    sizes, models, totals = Counter(years.values()), {}, {}
    for year in sorted(sizes, key=str):
        first = min(times[name] for name in times if years[name] == year) if year else None
        past = year and sizes[year - 1]
        models[year] = (past, max(first, closing_of(year - 1))) if past else (sizes[year], closing_of(year))
        totals[year] = sizes[year] + (totals.get(year - 1, 0) if year else 0)
    found = {
        LEARNT: [(year, count, None, known_at) for year, (count, known_at) in models.items()],
        APPLIED: [(name, models[year][0], year and max(times[name], models[year][1])) for name, year in years.items()],
        RUNNING: totals.items(),
    }
    return {table.name: sorted(map(spelled, rows)) for table, rows in found.items()}


def spelled(row):
    return [str(each.timestamp() if isinstance(each, datetime) else each) for each in row]


def contents(session):
    return {table.name: sorted(map(spelled, rows_of(session, table))) for table in (LEARNT, APPLIED, RUNNING)}


TIMES = {"a": at(2019), "b": at(2019, 9), "c": at(2020, 3), "d": at(2021), "e": at(2022, 2), "undated": None}


def test_a_night_fits_nothing_and_a_late_document_only_the_vintage_that_learns_from_it(new_session):
    session, times = new_session(), dict(TIMES)
    bring(session, times)
    assert contents(session) == expected(times)
    times["night"] = at(2022, 3)
    assert bring(session, times) == {
        "learnt": "up to date",
        "applied": "wrote 1 rows for 1 documents",
        "running": "wrote 1 rows for 1 years",
    }
    times["late"] = at(2020, 8)
    assert bring(session, times) == {
        "learnt": "wrote 1 rows for 1 years",
        "applied": "wrote 2 rows for 2 documents",
        "running": "wrote 3 rows for 3 years",
    }
    assert contents(session) == expected(times)


def test_a_cutoff_gives_one_model_for_all_years_until_it_is_taken_back(new_session):
    jobs = only(learnt, applied)
    bring(session := new_session(firms__cutoff="2020-06-30"), TIMES, jobs)
    assert rows_of(session, LEARNT) == [(2021, 3, date(2020, 6, 30), datetime(2020, 7, 1, tzinfo=UTC))]
    assert [row[:2] for row in rows_of(session, APPLIED)] == [(name, 3) for name in TIMES]
    run(session := new_session(firms__cutoff=None), JOBS)
    assert contents(session) == expected(TIMES)


@pytest.mark.system
def test_any_history_with_crashes_ends_as_a_fresh_build(new_session, monkeypatch):
    chance, session, times = random.Random(0), new_session(run__batch_documents=3), {}
    moments = [None, *(at(year, *day) for year in (2019, 2020, 2021, 2023) for day in ((1, 1), (5, 5), (12, 31)))]
    save, left = update.save_state, [0]

    def failing(store, table, state):
        left[0] -= 1
        if not left[0]:
            raise InterruptedError
        save(store, table, state)

    monkeypatch.setattr(update, "save_state", failing)
    for _ in range(3):
        times = {name: time for name, time in times.items() if chance.random() < 0.7}
        times |= {chance.choice("abcdefghij"): chance.choice(moments) for _ in range(5)}
        left[0] = chance.randint(2, 9)
        with pytest.raises(InterruptedError):
            bring(session, times)
        bring(session, times)
        assert contents(session) == expected(times)


def test_a_backfill_fits_each_vintage_once_and_leaves_tables_by_year_to_the_end(new_session):
    times = {f"{year}-{month}": at(year, month) for year in (2019, 2020) for month in (2, 4, 6)}
    results = bring(session := new_session(run__batch_documents=2), times)
    assert (results["learnt"], results["running"]) == ("wrote 2 rows for 2 years",) * 2
    assert contents(session) == expected(times)


def test_a_year_closes_when_a_text_dated_by_that_year_alone_is_public(spark):
    second = timedelta(seconds=1)
    rows = [(year, closing_of(year) + late * second, year + late) for year in range(1980, 2060) for late in (0, 1)]
    documents = spark.createDataFrame([*rows, (2020, None, None)], "filing_year int, available_at timestamp, right int")
    assert documents.where(~year_of().eqNullSafe(F.col("right"))).collect() == []
