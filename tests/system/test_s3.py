"""Storage, the writer's lease and secrets, against a real S3 server. No JVM is started."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from finlake.errors import FinlakeError
from finlake.schemas.sources import LEXICONS
from finlake.store import s3
from finlake.store.commits import overwrite_small
from finlake.store.paths import files_under, local_copy, name_in, place, publish, remove_folder, write_whole
from finlake.store.records import latest_records
from finlake.store.tables import Store
from finlake.udfs import files
from tests.edgar.server import Edgar
from tests.lakes import finlake, sql
from tests.runner.toys import WORDS
from tests.system.servers import BUCKET, kill

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("s3_server")]

HOLDER = """
import sys
from finlake.schemas.sources import LEXICONS
from finlake.store.commits import overwrite_small
from finlake.store.tables import Store
with (store := Store(sys.argv[1], lock_seconds=5)).writing():
    print(flush=True), input()
    overwrite_small(store, LEXICONS, [])
"""


def holder(lake):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-c", HOLDER, lake], text=True, **pipes)
    assert process.stdout.readline() == "\n", process.stderr.read()
    return process


def test_a_live_writer_keeps_the_lake_and_a_dead_one_does_not():
    store, process = Store(lake := f"s3://{BUCKET}/dead"), holder(f"s3://{BUCKET}/dead")
    time.sleep(7)  # longer than its lease
    with pytest.raises(FinlakeError, match=f"another writer .process {process.pid} on"), store.writing():
        pass
    kill(process.pid)
    with store.writing():
        assert str(os.getpid()) in Store(lake).lock.holder()
    assert store.lock.holder() is None


def test_a_writer_that_stalled_cannot_commit_after_another_took_over():
    store, process = Store(f"s3://{BUCKET}/stalled"), holder(f"s3://{BUCKET}/stalled")
    process.send_signal(signal.SIGSTOP)
    with store.writing():
        overwrite_small(store, LEXICONS, [{"lexicon": "mine", "category": "positive", "word": "good"}])
        process.send_signal(signal.SIGCONT)
        assert "another writer has taken over" in process.communicate("\n")[1]
        assert len(store.read_small(LEXICONS)) == 1 and str(os.getpid()) in store.lock.holder()


def test_a_folder_is_published_fetched_and_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = place(f"s3a://{BUCKET}//models/a b/")
    for names in (["seal", "old"], ["seal", "deep/new"]):
        for name in names:
            (tmp_path / "draft" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "draft" / name).write_text(name)
        publish(tmp_path / "draft", folder, "seal")
    (neighbour := folder.with_name("a b2") / "file").write_text("")
    s3.client().put_object(Bucket=BUCKET, Key="models/a b/marker/", Body=b"")
    assert [name_in(folder, entry.path) for entry in files_under(folder)] == ["deep/new", "seal"]
    assert (local_copy(folder) / "deep" / "new").read_text() == "deep/new"
    remove_folder(folder)
    assert files_under(folder) == [] and neighbour.exists()


def test_a_monitor_reads_records_while_they_are_rewritten():
    store = Store(f"s3://{BUCKET}/watched")

    def write(number):
        record = {"id": str(number), "status": "succeeded"}
        write_whole(store.runs / "latest" / "run.json", json.dumps(record).encode())

    write(0)
    with ThreadPoolExecutor(1) as writer:
        seen, written = set(), writer.submit(lambda: list(map(write, range(200))))
        while not written.done():
            seen |= {record["id"] for record in latest_records(store)}
    assert len(seen) > 1


def test_downloads_land_on_s3_and_new_files_are_seen(tmp_path):
    landing = f"s3://{BUCKET}/landing"
    with Edgar() as edgar:
        accession = edgar.add(date(2020, 1, 2))
        options = [
            "--lake",
            f"s3://{BUCKET}/lake",
            "--set",
            f"edgar.landing={landing}",
            "--set",
            f"edgar.url={edgar.url}",
        ]
        options += ["--set", "edgar.identity=Test Firm test@example.com"]
        finlake(*options, "download", "--since", "2020-01-01", "--until", "2020-01-31")
        edgar.shutdown()
    [(source, *_)] = files.find(f"{landing}/filings")
    assert source.startswith("s3://") and accession.encode() in next(files.unpack(source)).read()
    assert json.loads(finlake(*options, "status", "--days", "--format", "jsonl").stdout)["to_ingest"] == 1
    s3.client().put_object(Bucket=BUCKET, Key="landing/filings/20/new.txt", Body=b"text")
    assert len(list(files.find(f"{landing}/filings"))) == 2


def test_a_users_table_is_found_on_s3(s3_server):
    overwrite_small(Store(lake := f"s3://{BUCKET}/own"), WORDS, [{"doc_id": "a", "word": "tin"}])
    assert sql(lake, "FROM words") == [{"doc_id": "a", "word": "tin"}]


def test_a_refusal_is_no_empty_lake_and_shows_no_secret(s3_server, tmp_path):
    lake, wrong = f"s3://{BUCKET}/words", "not-the-secret-of-this-server"
    (tmp_path / "words.csv").write_text("word,category\ngood,positive\nbad,negative\n")
    ingest = ["ingest", "lexicon", "mine", tmp_path / "words.csv"]
    finlake("--lake", lake, *ingest)
    assert sql(lake, "SELECT count(*) AS n FROM lexicons") == [{"n": 2}]
    for command in (["status"], ["sql", "FROM lexicons"], ingest):
        reply = finlake(
            "--verbose", "--lake", lake, *command, status=1, env=os.environ | {"AWS_SECRET_ACCESS_KEY": wrong}
        )
        assert "signature" in reply.stderr.lower() and not reply.stdout
        assert wrong not in reply.stderr and s3_server.environment["AWS_ACCESS_KEY_ID"] not in reply.stderr
    assert "there is no bucket absent" in finlake("--lake", "s3://absent/lake", *ingest, status=1).stderr
