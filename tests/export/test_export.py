import csv
import json
import re
from datetime import UTC, date, datetime, timedelta

import duckdb
import pytest

from finlake.errors import FinlakeError, UsageError
from finlake.export import export as exporting
from finlake.export.export import Request, export
from finlake.export.manifest import MANIFEST
from finlake.runner.maintain import maintain
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SENTENCE_SENTIMENT
from finlake.store.commits import overwrite_small
from finlake.store.snapshots import create_snapshot
from tests.export.readers import row_counts
from tests.lakes import finlake

TIME = datetime(2020, 3, 1, 21, 30, 5, 123456, UTC)
TEXTS = {"a": '=HYPERLINK("x")', "b": ' say "no",\r\nthen \\ go 😀 ', "c": "  +1", "d": ""}


def load(session, texts, **others):
    plain = {"kind": "other", "source": "s", "available_basis": "given", "digest": "", "source_stamp": ""}
    plain |= {"available_at": TIME, "attributes": {"desk": "@x"}} | others
    years = {name: date(2020 + (name > "b"), 3, 1) for name in texts}
    rows = [plain | {"doc_id": name, "text": text, "filed_on": years[name]} for name, text in texts.items()]
    overwrite_small(session.store, DOCUMENTS, rows)


def read(folder, columns):
    return duckdb.sql(f"SELECT {columns} FROM read_parquet('{folder}/**/*.parquet') ORDER BY ALL").fetchall()


@pytest.fixture
def session(new_session):
    load(session := new_session(), TEXTS)
    return session


@pytest.mark.parametrize("form", ["parquet", "csv", "jsonl", "delta"])
def test_other_engines_read_each_format(session, tmp_path, form):
    manifest = export(session, Request(tmp_path / "out", (DOCUMENTS,), form=form, partition_by=("year",)))
    folder = tmp_path / "out" / "documents"
    assert row_counts(folder, form, is_partitioned=True) == {4} == {manifest["outputs"]["documents"]["rows"]}
    assert sorted(path.name for path in folder.glob("year=*")) == ["year=2020", "year=2021"]
    assert json.loads((tmp_path / "out" / MANIFEST).read_text())["sources"]["documents"]["version"] == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lake", "out"]
    if form == "jsonl":
        rows = [json.loads(line) for path in folder.rglob("*.json") for line in path.read_text().splitlines()]
        assert {row["doc_id"]: row["text"] for row in rows} == TEXTS
        assert {(datetime.fromisoformat(row["available_at"]), row["cik"]) for row in rows} == {(TIME, None)}


def test_csv_text_is_exact_and_never_a_formula(session, tmp_path):
    query = 'SELECT doc_id, text AS "=text", -1.5 AS number, attributes, available_at FROM documents'
    export(session, Request(tmp_path / "out", query=query, form="csv"))
    [path] = (tmp_path / "out" / "query").iterdir()
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {row["doc_id"]: row["'=text"] for row in rows} == TEXTS | {"a": "'" + TEXTS["a"], "c": "'  +1"}
    assert list(rows[0].values())[2:] == ["-1.5", '{"desk":"@x"}', "2020-03-01T21:30:05.123456Z"]


def test_changes_include_removals(session, tmp_path):
    query = "SELECT kind, length(text) > 0 AS is_filled FROM documents"
    export(session, Request(tmp_path / "whole", (DOCUMENTS,)))
    export(session, Request(tmp_path / "query", query=query))
    create_snapshot(session.store, "before")
    load(session, {"a": TEXTS["a"], "b": "new", "e": "added"})

    manifest = export(session, Request(tmp_path / "changes", (DOCUMENTS,), since=str(tmp_path / "whole")))
    assert manifest["outputs"]["documents"]["changes"] == {"insert": 1, "update": 1, "delete": 2}
    changed = [("b", "new", "update"), ("c", "  +1", "delete"), ("d", "", "delete"), ("e", "added", "insert")]
    assert read(tmp_path / "changes", "doc_id, text, _change") == changed

    # Rows without a key are counted: three equal ones stay, and one other is gone.
    export(session, Request(tmp_path / "fewer", query=query, since=str(tmp_path / "query")))
    assert read(tmp_path / "fewer", "is_filled, _change") == [(False, "delete")]
    with pytest.raises(UsageError, match="several rows for one kind"):
        export(session, Request(tmp_path / "keyed", query=query, key=("kind",), since="before"))

    export(session, Request(tmp_path / "none", (DOCUMENTS,), since=str(tmp_path / "changes"), partition_by=("kind",)))
    assert read(tmp_path / "none", "doc_id, _change") == []

    load(session, {"a": TEXTS["a"], "b": "new", "e": "added"}, available_at=TIME + timedelta(microseconds=1))
    export(session, Request(tmp_path / "later", (DOCUMENTS,), since=str(tmp_path / "none")))
    assert read(tmp_path / "later", "_change") == [("update",)] * 3

    maintain(session, timedelta(0))
    with pytest.raises(FinlakeError, match="have since been deleted"):
        export(session, Request(tmp_path / "lost", (DOCUMENTS,), since=str(tmp_path / "none")))
    export(session, Request(tmp_path / "paper", (DOCUMENTS,), snapshot="before"))
    assert dict(read(tmp_path / "paper", "doc_id, text")) == TEXTS


def test_a_querys_changes_are_against_what_was_exported(session, tmp_path):
    (clock := tmp_path / "today.csv").write_text("name\na\n")
    query = f"SELECT doc_id FROM documents WHERE doc_id IN (FROM '{clock}')"
    export(session, Request(tmp_path / "first", query=query))
    clock.write_text("name\nb\n")
    export(session, Request(tmp_path / "second", query=query, since=str(tmp_path / "first")))
    assert read(tmp_path / "second", "doc_id, _change") == [("a", "delete"), ("b", "insert")]


def test_versions_are_pinned_and_models_named(session, tmp_path, monkeypatch):
    scores = {"start_offset": 0, "positive": 0.5, "negative": 0.5, "neutral": 0, "model": "m", "model_revision": "r1"}
    overwrite_small(session.store, SENTENCE_SENTIMENT, [scores | {"doc_id": "a"}, scores | {"doc_id": "c"}])
    write = exporting.write

    def write_while_a_run_commits(*arguments):
        load(session, {"z": "later"})
        return write(*arguments)

    monkeypatch.setattr(exporting, "write", write_while_a_run_commits)
    manifest = export(session, Request(tmp_path / "out", (SENTENCE_SENTIMENT, DOCUMENTS), partition_by=("year",)))
    assert dict(read(tmp_path / "out" / "documents", "doc_id, text")) == TEXTS
    assert read(tmp_path / "out" / "sentence_sentiment", "doc_id, year") == [("a", 2020), ("c", 2021)]
    assert manifest["models"] == [{"table": "sentence_sentiment", "model": "m", "revision": "r1"}]
    assert manifest["sources"]["sentence_sentiment"]["staleness"].startswith("was not written by a run")


def test_a_failed_export_leaves_the_former_one_and_no_file_of_the_users_is_lost(session, tmp_path):
    folder = tmp_path / "out"
    export(session, Request(folder, query="SELECT 1 AS n"))
    with pytest.raises(UsageError, match="--overwrite"):
        export(session, Request(folder, query="SELECT 2 AS n"))
    with pytest.raises(FinlakeError, match="Conversion"):
        export(session, Request(folder, query="SELECT text::INT AS n FROM documents", overwrite=True))
    assert read(folder, "n") == [(1,)]
    export(session, Request(folder, query="SELECT count(*) AS n FROM documents", engine="spark", overwrite=True))
    assert read(folder, "n") == [(4,)]
    with pytest.raises(UsageError, match="would replace the export that they apply to"):
        export(session, Request(folder, query="SELECT 2 AS n", since=str(folder), overwrite=True))
    (folder / "notes.txt").write_text("mine")
    (folder / ".env").write_text("mine")
    (folder / "link").symlink_to(tmp_path)
    for name in (".env", "link", "notes.txt"):
        with pytest.raises(UsageError, match=f"such as {name};"):
            export(session, Request(folder, query="SELECT 2 AS n", overwrite=True))
        (folder / name).unlink()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lake", "out"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["document"], 2, "there is no table document"),
        (["features"], 1, "has no features yet: run finlake run features"),
        (["documents", "--partition-by", "colour"], 2, "no.* column colour"),
        (["documents", "--since", "never"], 2, "there is no snapshot never"),
        (["documents", "--query", "SELECT 1"], 2, "either tables or a --query"),
    ],
)
def test_wrong_usage(session, tmp_path, arguments, status, message):
    reply = finlake("--lake", session.store.root, "export", *arguments, "--to", tmp_path / "out", status=status)
    assert re.search(message, reply.stderr) and not (tmp_path / "out").exists()
