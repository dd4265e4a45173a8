"""Histories of commands that once lost or spoiled stored rows. `test_histories.py` draws many more."""

import json
import os
import zipfile

import pytest

from tests.kills import remains
from tests.lakes import command, commits, query, write_jsonl
from tests.udfs.calls.layouts import TURNS, plain, seeking_alpha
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


def test_calls_outlast_cut_and_old_copies_and_a_move(new_session, tmp_path):
    session, first, other = new_session(), tmp_path / "first", tmp_path / "other"
    lake, stored = session.store.root, "SELECT doc_id, available_at, text FROM documents ORDER BY 1"
    right = {f"ZZ{name}": seeking_alpha().replace("ZZM", f"ZZ{name}").replace("Tin", name * 3) for name in "ABCDE"}
    for name, text in right.items():
        write(first / f"{name}.txt", text, day=2)
    write(first / "bare.txt", plain()[:-60])
    command(lake, "ingest", "calls", first, "--date", "2023-01-05", "--ticker", "ZZF")
    write(first / "bare.txt", plain(), day=2)
    command(lake, "ingest", "calls", first)
    before = query(session, stored)
    assert len(before) == 6 and before[-1][0].startswith("ZZF_2023-01-05") and before[-1][2].endswith(TURNS[-1][3])

    write(first / "ZZA.txt", right["ZZA"][:315], day=3)
    write(first / "ZZB.txt", right["ZZB"][:-3], day=3)
    write(other / "ZZC.txt", right["ZZC"][:-30], day=3)
    write(other / "ZZD.txt", right["ZZD"][:100], day=3)
    write(other / "ZZE.txt", right["ZZE"].replace("4%", "44%"), day=1)
    assert "4 rejected" in command(lake, "ingest", "calls", first, other, status=3)
    assert query(session, "SELECT count(*) FROM rejects WHERE reason LIKE '%cut off%'") == [(4,)]
    assert query(session, stored) == before

    for name, text in right.items():
        write(first / f"{name}.txt", text, day=2)
    command(lake, "ingest", "calls", first.rename(tmp_path / "moved"))
    command(lake, "remove", first)
    assert query(session, stored) == before


def test_a_correction_outlasts_the_move_of_its_file(new_session, tmp_path):
    session, path = new_session(), tmp_path / "first" / "prices.csv"
    lake, wrong = session.store.root, PRICES + "A,2024-01-01,1\n"
    command(lake, "ingest", "prices", write(path, wrong))
    write(path, PRICES + "A,2024-01-01,2\n", day=2)
    command(lake, "ingest", "prices", path, write(tmp_path / "backup.csv", wrong, day=3))
    command(lake, "ingest", "prices", path.parent.rename(tmp_path / "moved"))
    command(lake, "remove", path.parent)
    assert closes(session) == [(1, 2)]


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
