import zipfile

import pytest

from finlake.errors import UsageError
from finlake.ingest.documents import filings_reader, texts_reader
from finlake.ingest.ingest import ingest
from finlake.ingest.remove import remove
from tests.lakes import commits, query, write_jsonl
from tests.udfs.edgar.test_filing import HEADER, document


def texts(session):
    return dict(query(session, "SELECT doc_id, text FROM documents"))


def test_filings_rejects_and_duplicates(new_session, tmp_path):
    session, folder = new_session("a lake's é"), tmp_path / "in #1"
    folder.mkdir()
    (folder / "9999999901-10-000007.htm").write_text(document("The lone copy."))
    (folder / "whole.txt").write_text(HEADER + document("We make glass."))
    (folder / "cut.txt").write_text(HEADER)
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("9999999901-11-000001.htm", document("We make tin."))
        archive.writestr("scan.pdf", "%PDF-1.4")
    counts = ingest(session, [str(folder)], filings_reader(session.settings.run.file_seconds))
    assert (counts["added"], counts["duplicate"], counts["rejected"]) == (2, 1, 2)
    assert texts(session) == {"9999999901-10-000007": "We make glass.", "9999999901-11-000001": "We make tin."}
    assert query(session, "SELECT source, member FROM rejects ORDER BY 1") == [
        (str(folder / "cut.txt"), None),
        (str(folder / "more.zip"), "scan.pdf"),
    ]

    before = commits(session)
    assert ingest(session, [str(folder)], filings_reader(session.settings.run.file_seconds))["skipped"] == 2
    assert commits(session) == before

    (folder / "cut.txt").write_text(HEADER.replace("-10-", "-12-") + document("Mended."))
    news = HEADER.replace("-10-", "-13-").replace("10-K", "8-K") + document("See the exhibit.", "8-K")
    (folder / "news.txt").write_text(news + document("Marrow Reports Fourth Quarter Results.", "EX-99.1"))
    assert (
        ingest(
            session,
            [str(folder / "cut.txt"), str(folder / "n*.txt")],
            filings_reader(session.settings.run.file_seconds),
        )["added"]
        == 3
    )
    assert remove(session, [str(folder / "more.zip"), "9999999901-13-000007"]) == {"documents": 3}
    assert sorted(texts(session).values()) == ["Mended.", "We make glass."]
    assert query(session, "FROM rejects") == []


def test_a_file_read_again_replaces_its_documents_but_a_fault_loses_nothing(new_session, tmp_path):
    session, path = new_session(), tmp_path / "texts.jsonl"
    a, b = {"id": "a", "text": "One."}, {"id": "b", "text": "Two."}
    c1, c7 = ({"id": "c", "item": item, "text": "Three."} for item in "17")

    def load(*rows, file=path, prune=False):
        return ingest(session, [write_jsonl(file, *rows)], texts_reader(None), prune)

    load(a, b, c1, c7)
    whole = texts(session)
    assert load(a, b | {"date": "soon"}, c1, c7 | {"text": ""})["rejected"] == 3
    assert load(c7, file=tmp_path / "other.jsonl")["rejected"] == 1
    assert texts(session) == whole

    assert load(a | {"text": "New."})["kept"] == 2
    assert texts(session) == whole | {"a": "New."}
    assert load(a, b, prune=True)["moved"] == 1 and texts(session)["c"] == "Three."  # from the other file
    assert remove(session, [str(tmp_path / "other.jsonl")]) == {"documents": 1}

    with pytest.raises(UsageError, match="nothing was removed"):
        remove(session, ["a", "z"])
    remove(session, ["a"])
    assert ingest(session, [str(path)], texts_reader(None))["added"] == 1
    assert texts(session) == {"a": "One.", "b": "Two."}
