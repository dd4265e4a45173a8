"""A later release, in which tables have other columns."""

from dataclasses import replace

import pytest
from deltalake import DeltaTable
from pyspark.sql import functions as F

from finlake.errors import FinlakeError
from finlake.ingest import migrate as migrating
from finlake.runner.run import run
from finlake.schemas.table import Column, Table, array_of, struct
from finlake.store.commits import overwrite_small
from finlake.store.snapshots import create_snapshot, open_snapshot
from tests.kills import remains
from tests.lakes import commits, query
from tests.runner.toys import COUNT, SIZES, declare, only, set_documents, sizes, words

NAME, NOTE = Column("name", "string", ""), Column("note", "string", "")


def quotes(number, parts, *others, **options):
    columns = (NAME, Column("size", number, ""), Column("parts", array_of(struct(parts)), ""), *others)
    return Table("quotes", "A quote.", ("name",), columns, filled_by="finlake ingest", **options)


BEFORE = quotes("integer", [NAME], Column("old", "string", ""))
ROW = {"name": "a", "size": 7, "parts": [{"name": "p"}], "old": "gone"}


@pytest.mark.parametrize(
    ("after", "right"),
    [
        (replace(BEFORE, columns=(*BEFORE.columns, NOTE)), ("a", 7, [{"name": "p"}], "gone", None)),
        (quotes("long", [NAME, NOTE], NOTE, dropped=("old",)), ("a", 7, [{"name": "p", "note": None}], None)),
    ],
    ids=["gains", "gains, widens and loses"],
)
def test_an_ingested_table_is_read_before_and_after_its_migration(new_session, monkeypatch, tmp_path, after, right):
    session = new_session()
    declare(monkeypatch, BEFORE)
    overwrite_small(session.store, BEFORE, [ROW])
    create_snapshot(session.store, "paper")
    declare(monkeypatch, after)

    def check(each):
        assert query(each, "FROM quotes") == [right]
        for store in (each.store, open_snapshot(each.store, "paper")):
            assert [tuple(row.asDict(True).values()) for row in store.read(each.spark, after).collect()] == [right]

    check(session)
    with remains(session.store.root, tmp_path) as killed, session.store.writing():
        assert migrating.migrate(session) == [after]
    for each in (session, *(new_session(path.name) for path in killed)):
        check(each)
    assert [each.name for each in DeltaTable(session.store.root / "quotes").schema().fields] == list(after.names)
    assert migrating.migrate(session) == []
    overwrite_small(session.store, after, [{"name": "b", "size": 7 if after.columns[1].type == "integer" else 2**40}])


def test_a_change_that_would_spoil_ingested_values_is_refused(new_session, monkeypatch):
    session = new_session()
    overwrite_small(session.store, BEFORE, [ROW])
    declare(monkeypatch, quotes("short", [NAME]))
    before = commits(session)
    with pytest.raises(FinlakeError, match="another type of size"):
        migrating.migrate(session)
    assert commits(session) == before


def test_a_derived_table_follows_its_columns_without_a_new_version(new_session):
    session = new_session()
    set_documents(session, {"a": "x y"})
    run(session, only(words(1), sizes), ["sizes"])
    doc_id = SIZES.columns[0]
    releases = [
        (
            (doc_id, COUNT, NOTE),
            lambda words, context: words.groupBy("doc_id").count().withColumn("note", F.lit("n")),
            (2, "n"),
        ),
        (
            (doc_id, replace(NOTE, type="long")),
            lambda words, context: words.groupBy("doc_id").agg(F.count("*").alias("note")),
            (2,),
        ),
    ]
    for columns, build, right in releases:
        job = replace(sizes, output=replace(SIZES, columns=columns), build=build)
        assert run(session, only(words(1), job), ["sizes"])[0].result == "up to date"
        assert query(session, "FROM sizes") == [("a", *right)]
        stored = DeltaTable(session.store.root / "sizes").schema().fields
        assert {each.name for each in stored} == set(job.output.stored_names)
        assert run(session, only(words(1), job), ["sizes"])[1].result == "up to date"
