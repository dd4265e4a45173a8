"""A search gives the same with the index as by a scan, whatever has happened to the index."""

import random
from datetime import timedelta

import pytest

from finlake.jobs.common.arrow import flat_map
from finlake.jobs.job import job
from finlake.query.index.layout import list_parts
from finlake.query.index.part import write_part
from finlake.query.index.upkeep import unindexed_files
from finlake.query.search import Search, search
from finlake.runner.maintain import maintain
from finlake.runner.run import run
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.store.commits import overwrite_small
from finlake.store.paths import place
from finlake.store.snapshots import create_snapshot, open_snapshot
from finlake.store.tables import Store
from tests.runner.toys import change_documents, document_rows, only

WORDS = ["tariff", "Tariffs", "supply", "supplies", "chain", "chained", "the", "Nestlé", "İtem", "10", "K", "a_b", "b"]
GAPS = [" "] * 6 + ["-", ", ", "\n", "_", " — ", "’s ", ".    ", "", "é"]
FOUND = {"item": "7", "origin": "filed", "status": "found", "is_preferred": True}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("finlake.query.index.layout.user_cache", lambda: tmp_path / "cache")


def indexed_lake(folder, texts):
    store = Store(str(folder))
    overwrite_small(store, DOCUMENTS, document_rows(texts))
    overwrite_small(store, SECTIONS, [FOUND | {"doc_id": name, "text": text} for name, text in texts.items()])
    for file in unindexed_files(store):
        write_part(store.root, place(file))
    assert not unindexed_files(store)
    return store


def found(store, words, use_index=True, **options):
    return [(round(row[0], 9), *row[5:]) for row in search(store, Search(words, limit=100, **options), use_index).rows]


def test_the_index_changes_no_result(tmp_path, caplog):
    draw, hits = random.Random(0), 0
    texts = {
        str(n): "".join(draw.choice(WORDS) + draw.choice(GAPS) for _ in range(draw.randint(1, 60))) for n in range(60)
    }
    store = indexed_lake(tmp_path / "lake", texts)
    for _ in range(40):
        words = " ".join(f'"{" ".join(draw.choices(WORDS, k=draw.randint(1, 3)))}"' for _ in range(draw.randint(1, 2)))
        scanned = found(store, words, use_index=False)
        assert found(store, words) == scanned, words
        hits += bool(scanned)
    assert hits > 25 and "scan" not in caplog.text


def test_a_damaged_file_of_the_index_changes_no_result(tmp_path):
    store = indexed_lake(tmp_path / "lake", {"a": "A tariff on the supply chain.", "b": "Tariffs, and tariffs."})
    right = found(store, 'tariff "supply chain"', use_index=False)
    files = list(store.root.glob("_index/*/*"))
    assert len(right) == 2 and len(files) > 5
    for path in files:
        content = path.read_bytes()
        for damaged in (bytes(len(content)), content[: len(content) // 2]):
            path.write_bytes(damaged)
            assert found(store, 'tariff "supply chain"') == right, path.name
        path.write_bytes(content)


@pytest.mark.parametrize("written", ["BRK.B", "brk-b", "BRK/B"])
def test_a_class_of_shares_is_found_however_it_is_written(tmp_path, written):
    store = indexed_lake(tmp_path / "lake", {"a": "BRK.B pays a tariff.", "b": "BRK pays a tariff."})
    assert [row[1] for row in found(store, "tariff", companies=[written])] == ["a"]


@job(SECTIONS, inputs=["documents"], unit="document")
def whole_texts(documents, context):
    return flat_map(documents.select("doc_id", "text"), lambda row: [row | FOUND], SECTIONS.columns)


def test_run_updates_the_index_and_maintain_drops_what_no_one_needs(new_session):
    session, jobs = new_session(), only(whole_texts)
    store = session.store
    for texts in ({"a": "x tariff"}, {"a": "x tin", "b": "x tin"}, {"a": "x tin", "b": "x tariff"}):
        change_documents(session, texts)
        run(session, jobs)
        assert not unindexed_files(store)
        assert [row[1] for row in found(store, "tariff")] == [name for name in texts if "tariff" in texts[name]]
        if len(texts) == 1:
            create_snapshot(store, "first")
    assert len(list_parts(store.root)) == 3
    maintain(session, timedelta(0))
    assert len(list_parts(store.root)) == 2 and not unindexed_files(store)
    assert [row[1] for row in found(open_snapshot(store, "first"), "tariff")] == ["a"]
