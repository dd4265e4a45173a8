"""Users' measures and jobs in a lake, through the commands."""

import json
import shutil
from dataclasses import replace

import pytest

from finlake import measure
from finlake.catalog import discovery
from finlake.errors import FinlakeError
from finlake.jobs.features.measure import _converted
from finlake.jobs.job import OnRequest
from finlake.lake import open_lake
from finlake.schemas.text import SECTIONS
from finlake.store.tables import Store
from tests.lakes import command, commits, frame, query
from tests.runner.toys import WORDS, change_documents, set_documents

MEASURES = '''
import finlake

@finlake.measure
def order(text: str) -> int:
    """One over a number, which fails for `0`. Its name is a word of SQL."""
    return 12 // int(text.split()[1])
'''
JOB = """
from pyspark.sql import functions as F
from finlake import Column, Table, job

def size(text):
    return len(text) / int(text.split()[1])

SIZES = Table("sizes", "A size.", "doc_id", [Column("doc_id", "string"), Column("size", "long")])
@job(SIZES, inputs=["documents"], unit="document")
def sizes(documents, context):
    return {}
"""


@pytest.fixture
def without_built_in_measures(monkeypatch):
    """They take most of the time, and `tests/jobs/test_features.py` covers them."""
    found = discovery.declared_in

    def declared_in(package):
        for each in found(package):
            is_measure = isinstance(each, discovery.Job) and each.output.name != "events"
            yield replace(each, on_request=OnRequest()) if is_measure else each

    monkeypatch.setattr(discovery, "declared_in", declared_in)


def results(lake, *words, status=0):
    lines = command(lake, *words, "--format", "jsonl", status=status).splitlines()
    return {row.pop("table"): row for row in (json.loads(line) for line in lines if line.startswith("{"))}


def test_the_life_of_a_measure(new_session, tmp_path, without_built_in_measures):
    session, module, texts = new_session(), tmp_path / "mine.py", {"a": "x 1", "b": "x 0", "c": "x 3"}
    lake, chosen = session.store.root, f"--set=modules={module}"

    def values(*options):
        printed = command(lake, "sql", 'SELECT doc_id, "order" FROM features', "--format", "jsonl", *options)
        return dict(json.loads(line).values() for line in printed.splitlines() if line.startswith("{"))

    module.write_text(MEASURES)
    set_documents(session, texts)
    assert results(lake, chosen, "status")["order"]["state"] == "not built"
    assert results(lake, chosen, "plan")["order"]["action"] == "build"
    command(lake, chosen, "run", "features.order", status=3)
    assert values() == {"a": 12, "b": None, "c": 4}
    [(reason,)] = query(session, "SELECT reason FROM rejects")
    assert reason.startswith("the measure order failed on the document b: ZeroDivisionError") and "line 7" in reason
    before = commits(session)
    command(lake, "run")
    assert commits(session) == before
    command(lake, "snapshot", "create", "first")

    module.write_text(MEASURES.replace("12", "24"))  # with the same version
    assert results(lake, "run", "order", status=3)["order"]["result"] == "wrote 2 rows for 3 documents, rejected 1"

    module.rename(tmp_path / "away")
    change_documents(session, texts | {"c": "x 4", "d": "x 6"})
    said = results(lake, "run")["order"]["result"]
    assert said.startswith("not updated") and str(module) in said
    assert values() == {"a": 24, "b": None, "c": None, "d": None}  # the value of c was that of another text
    with pytest.raises(FinlakeError, match=r"features\.order cannot be built.*put back"):
        command(lake, "run", "features.order")
    with pytest.raises(FinlakeError, match=r"mine\.py is missing"):
        command(lake, "status", "--check")
    command(lake, "export", "order", "--to", tmp_path / "export")
    assert json.loads((tmp_path / "export" / "_manifest.json").read_text())["outputs"]["order"]["rows"] == 2

    (tmp_path / "away").rename(module)
    assert results(lake, "run")["order"]["result"] == "wrote 2 rows for 2 documents"
    assert values() == {"a": 24, "b": None, "c": 6, "d": 4}

    command(lake, "settings", "--reset", "modules")
    assert "delete its folder" in results(lake, "run")["order"]["result"]
    assert "order" not in Store(str(lake)).table("features").names
    command(lake, "status", "--check")
    command(lake, "maintain", "--keep-days", "0")
    assert values("--snapshot", "first") == {"a": 12, "b": None, "c": 4}
    assert len(query(session, 'FROM "order"')) == 3


def test_a_column_that_is_built_from_a_missing_one_keeps_no_old_value(new_session, tmp_path, without_built_in_measures):
    session, first, second = new_session(), tmp_path / "first.py", tmp_path / "second.py"
    first.write_text(MEASURES.replace("def order", "def groups"))
    source = JOB.replace("documents", "groups").replace('unit="document"', 'unit="document", features=["size"]')
    second.write_text(source.format("groups.selectExpr('doc_id', 'groups * 2 AS size')"))
    set_documents(session, {"a": "x 1", "b": "x 2"})
    command(session.store.root, f"--set=modules={first},{second}", "run", "features")
    command(session.store.root, "snapshot", "create", "first")
    first.unlink()
    change_documents(session, {"a": "x 1", "b": "x 3"})
    command(session.store.root, "run", "features")
    assert query(session, "SELECT groups, size FROM features ORDER BY doc_id") == [(12, 24), (None, None)]

    first.write_text(MEASURES.replace("def order", "def groups").replace("-> int", "-> float"))
    command(session.store.root, "run", "groups")
    with pytest.raises(FinlakeError, match="type of groups has changed; export it whole"):
        command(session.store.root, "export", "groups", "--since", "first", "--to", tmp_path / "changes")


def test_a_measure_of_sections_gets_their_text_in_order(spark):
    def seen(text: str) -> str | None:
        return text

    parts = [
        ("a", "7", "mdna", "found", 9),
        ("a", "1A", "risk_factors", "found", 1),
        ("a", "1", "business", "found", 0),
    ]
    parts += [("b", "7", "mdna", "pointer", 0)]
    names = "doc_id", "item", "topic", "status", "start_offset"
    sections = [dict(zip(names, part, strict=True), text=part[2], is_preferred=True) for part in parts]
    job = measure(sections=["MDNA", "Item 1a"])(seen).as_job()
    [row] = job(sections=frame(spark, SECTIONS, *sections), context=None).collect()
    assert (row.doc_id, row.seen) == ("a", "risk_factors\n\nmdna")


@pytest.mark.parametrize(("value", "kind"), [(0.5, int), ("3", float), (3, str), (2, bool), ([1], float)])
def test_a_value_is_never_bent_to_its_columns_type(value, kind):
    with pytest.raises(TypeError, match=f"no {kind.__name__}"):
        _converted(value, kind)
    assert [_converted(each, float) for each in (float("nan"), None, True, 2)] == [None, None, 1.0, 2.0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "documents.select('doc_id', F.udf(size, 'double')('text').cast('long').alias('size'))",
            r"sizes in .*mine\.py failed on the document b: ZeroDivisionError: division by zero .*line 6",
        ),
        ("documents.select('txt')", r"mine\.py failed: AnalysisException.*`txt`.*line 11"),
        ("documents.selectExpr('doc_id', 'length(source) AS size')", "`source` cannot be resolved"),
        ("context.settings.tone.lexicon", r"no attribute 'lexicon'.*only the settings that it declares"),
        ("documents.toPandas()", "returned <class 'pandas"),
        ("documents.select('doc_id')", "gave no column size"),
        ("documents.selectExpr('doc_id', '0.5d AS size')", "fractions in size"),
        ("documents.selectExpr('upper(doc_id) AS doc_id', '1 AS size')", "which it was not given"),
        ("context.encode('sentiment', documents)", "declare it"),
    ],
    ids=lambda text: text[:25],
)
def test_a_faulty_job_is_named_and_stores_nothing(new_session, tmp_path, body, message):
    session = new_session()
    set_documents(session, {"a": "x 1", "b": "x 0", "c": "x 3"})
    (tmp_path / "mine.py").write_text(JOB.format(body))
    with open_lake(session.store.root, settings={"modules": [str(tmp_path / "mine.py")]}) as lake:
        with pytest.raises(FinlakeError, match=message):
            lake.run("sizes")
        assert lake.table("sizes").isEmpty()


def test_a_copy_of_a_table_or_another_folder_is_no_table(new_session):
    store = new_session().store
    store.create(WORDS)
    shutil.copytree(store.root / "words", store.root / "words_backup")
    (store.root / "notes").mkdir(), (store.root / "readme").touch()
    found = [table for table in store.catalog().tables.values() if table.name.startswith(("words", "notes", "readme"))]
    assert [(each.name, each.key, each.names) for each in found] == [("words", ("doc_id", "word"), ["doc_id", "word"])]
