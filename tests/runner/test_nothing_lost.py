"""Histories of commands that once lost or spoiled stored rows. `test_histories.py` draws many more."""

import json
import os
import zipfile

import pytest

from tests.kills import remains
from tests.lakes import command, commits, query, write_jsonl
from tests.udfs.calls.layouts import TURNS, plain
from tests.udfs.edgar.test_filing import HEADER, document

pytestmark = pytest.mark.system

PRICES, END = "ticker,date,close\n", "</SEC-DOCUMENT>\n"


def write(path, text, day=1):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    os.utime(path, (1.7e9 + day * 86_400,) * 2)
    return path


def closes(session):
    return query(session, "SELECT day(date), close FROM prices ORDER BY 1")


def test_rows_that_roll_off_or_are_cut_off_stay_until_they_are_pruned(new_session, tmp_path):
    session, rolling = new_session(), tmp_path / "rolling.csv"
    lake = session.store.root
    history = write(tmp_path / "history.csv", PRICES + "A,2024-01-01,249\n")
    write(rolling, PRICES + "A,2024-01-01,249\nA,2024-01-02,250\nA,2024-01-03,251.3\n")
    command(lake, "ingest", "prices", rolling, history)

    write(rolling, PRICES + "A,2024-01-03,2", day=2)
    assert "2 kept, 1 rejected" in command(lake, "ingest", "prices", rolling, "--prune", status=3)
    assert "seems to be cut off" in query(session, "SELECT reason FROM rejects")[0][0]
    assert closes(session) == [(1, 249), (2, 250), (3, 251.3)]

    write(rolling, PRICES + "A,2024-01-03,251.3\nA,2024-01-04,252\n", day=3)
    printed = command(lake, "ingest", "prices", rolling)
    assert "1 added, 1 unchanged, 2 kept, 0 rejected" in printed and "--prune drops them" in printed
    assert len(closes(session)) == 4 and query(session, "FROM rejects") == []
    assert "1 removed" in command(lake, "ingest", "prices", rolling, "--prune")
    assert closes(session) == [(1, 249), (3, 251.3), (4, 252)]


def test_a_cut_or_old_copy_of_a_submission_replaces_nothing(new_session, tmp_path):
    session, path = new_session(), tmp_path / "in" / "annual.txt"
    lake, body = session.store.root, " ".join(f"Line {n} of the report tells of glass." for n in range(200))
    first, corrected = (HEADER + document(f"Sales were {n}.") + document(body, "EX-13") + END for n in (5, 7))
    command(lake, "ingest", "filings", write(path, first))
    assert "1 replaced" in command(lake, "ingest", "filings", write(path, corrected, day=2))
    right = query(session, "SELECT doc_id, text FROM documents")
    assert right[0][1].startswith("Sales were 7.")

    write(path, corrected[: corrected.rindex("<DOCUMENT>")], day=3)
    write(tmp_path / "in" / "half.txt", corrected[: len(corrected) // 2], day=3)
    write(tmp_path / "in" / "old.txt", first, day=4)  # to copy a file makes it look new
    command(lake, "ingest", "filings", path.parent, status=3)
    assert query(session, "SELECT doc_id, text FROM documents") == right
    rejects = query(session, "SELECT parse_filename(source), reason FROM rejects ORDER BY 1")
    assert [name for name, reason in rejects if "cut " in reason] == ["annual.txt", "half.txt"], rejects


def test_calls_keep_their_details_and_outlast_another_command(new_session, tmp_path):
    session, folder = new_session(), tmp_path / "calls"
    lake, calls = session.store.root, "SELECT doc_id, ticker, available_at FROM documents WHERE kind = 'call'"
    write(folder / "spring.txt", plain())
    times = write(
        tmp_path / "times.csv", "file,ticker,period,date,time,zone\nspring.txt,ZZM,2024Q1,2024-04-25,16:30,ET\n"
    )
    command(lake, "ingest", "filings", folder)
    filings = query(session, "FROM documents")
    command(lake, "ingest", "calls", folder, "--details", times)
    [dated] = query(session, calls)
    assert dated[1:] == ("ZZM", dated[2]) and str(dated[2]).startswith("2024-04-25 22:30")

    write(folder / "spring.txt", plain(), day=2)
    command(lake, "ingest", "calls", folder)
    command(lake, "ingest", "filings", folder)
    assert query(session, calls) == [dated]
    assert [row[0] for row in filings] == [row[0] for row in query(session, "FROM documents WHERE kind != 'call'")]

    write(folder / "spring.txt", plain([*TURNS, (*TURNS[4][:3], "Thanks.")]), day=3)
    assert "0 added, 1 replaced" in command(lake, "ingest", "calls", folder)
    assert [row[1:] for row in query(session, calls)] == [dated[1:]]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_odd_item_costs_at_most_itself(new_session, tmp_path):
    session, folder = new_session(), tmp_path / "in"
    lake = session.store.root
    write(folder / "a::b.jsonl", '{"id": "colons", "text": "One."}\n')
    write(folder / os.fsdecode(b"caf\xe9.jsonl"), '{"id": "latin", "text": "Two."}\n')
    write_jsonl(folder / "half.jsonl", {"id": "half", "text": "Tin \ud83d."}, {"id": "whole", "text": "Tin 😀."})
    with zipfile.ZipFile(folder / "twice.zip", "w") as archive:
        for _ in range(2):
            archive.writestr("note.jsonl", '{"id": "twice", "text": "Three."}\n')
    assert "3 added, 1 duplicates left out, 2 rejected" in command(lake, "ingest", "texts", folder, status=3)
    reasons = [reason for (reason,) in query(session, "SELECT reason FROM rejects ORDER BY source")]
    assert "its name is not UTF-8" in reasons[0] and "half of a Unicode character" in reasons[1]

    call = {"ticker": "ZZM", "date": "2024-04-25", "transcript": plain()}
    broken = call | {"ticker": "ZZN", "transcript": plain().replace("Tin", "\udc00")}
    table = write(tmp_path / "calls.json", json.dumps([call, call, broken]))
    assert "1 added, 1 duplicates left out, 1 rejected" in command(lake, "ingest", "calls", table, status=3)
    command(lake, "run", "sentences")
    assert query(session, "SELECT count(*), count(DISTINCT doc_id) FROM documents") == [(4, 4)]
    assert query(session, "SELECT count(DISTINCT doc_id) FROM sentences") == [(4,)]


def test_an_ingest_that_is_killed_at_any_point_loses_nothing_and_can_be_repeated(new_session, tmp_path):
    session, texts = new_session(), "SELECT doc_id, text FROM documents ORDER BY 1"
    lake, rows = session.store.root, '{"id": "a", "text": "%s"}\n{"id": "%s", "text": "Two."}\n'
    command(lake, "ingest", "texts", write(tmp_path / "old.jsonl", rows % ("One.", "b")))
    before, new = query(session, texts), write(tmp_path / "new.jsonl", rows % ("Mended.", "c"), day=2)
    with remains(lake, tmp_path) as killed:
        command(lake, "ingest", "texts", new)
    after = query(session, texts)
    assert after == [("a", "Mended."), ("b", "Two."), ("c", "Two.")] and len(killed) >= 3
    for each in (new_session(path.name) for path in killed[:-1]):
        assert query(each, texts) in (before, after)
        command(each.store.root, "ingest", "texts", new)
        assert query(each, texts) == after
        command(each.store.root, "remove", new)
        assert query(each, texts) == before
    done = commits(session)
    command(lake, "ingest", "texts", new)
    assert commits(session) == done
