"""The facts by which an unchanged file is recognised, in this format and in format 1."""

import os
from datetime import date

from pyspark.sql import functions as F

from finlake.ingest.documents import calls_reader, texts_reader
from finlake.ingest.format_1 import first_versions
from finlake.ingest.ingest import ingest
from finlake.ingest.versions import with_other_signature
from finlake.schemas.copies import FILES, SIGNATURE
from finlake.schemas.sources import DOCUMENTS
from finlake.udfs.details import Details, Given
from tests.lakes import frame, query
from tests.udfs.calls.layouts import plain


def test_source_stamp_is_spelled_as_released_and_migrates_to_the_same_signature(new_session, tmp_path):
    session = new_session()
    readers = {
        "call.txt": (plain(), calls_reader(60, Given(Details(ticker="ZZM", day=date(2024, 4, 25))))),
        "note.csv": ("id,text\na,One.\n", texts_reader("dmy")),
    }
    for name, (text, reader) in readers.items():
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (1.7e9 + 0.5,) * 2)
        ingest(session, [str(tmp_path / name)], reader)
    call, note = (reader for _, reader in readers.values())
    assert query(session, "SELECT source_stamp FROM documents ORDER BY source") == [
        (f"{len(plain().encode())}:1700000000.5:calls{call.version}-{call.options}",),
        (f"15:1700000000.5:texts{note.version}dmy",),
    ]
    # Format 1 added the number of documents that the file gave.
    old = session.read(DOCUMENTS).withColumn("source_stamp", F.concat("source_stamp", F.lit("#1")))
    assert with_other_signature(session.read(FILES), first_versions(old), "command").isEmpty()


def test_a_file_of_unknown_size_is_recognised_by_its_etag(spark):
    known = dict.fromkeys((each.name for each in SIGNATURE), "1") | {"source": "a", "stored_bytes": None}
    listed = frame(spark, FILES, known, known | {"change_tag": "2"})
    assert [row.change_tag for row in with_other_signature(listed, frame(spark, FILES, known)).collect()] == ["2"]
