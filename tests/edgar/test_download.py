import gzip
import os
import subprocess
import time
import uuid
from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake import open_lake
from finlake.edgar import audit
from finlake.edgar.client import Unavailable, connect
from finlake.edgar.download import Request, download
from finlake.edgar.landing import Landing
from finlake.errors import BadInput, FinlakeError, UsageError
from finlake.ingest.documents import filings_reader
from finlake.ingest.ingest import ingest
from finlake.schemas.settings import EdgarSettings
from finlake.store.tables import Store
from finlake.udfs.edgar.index import read_index
from tests.edgar.server import INDEX_HEADER, Edgar
from tests.lakes import FINLAKE, finlake

IDENTITY = "Test Firm test@example.com"
DAY, LATER = date(2020, 1, 2), date(2020, 6, 1)


@pytest.fixture
def edgar(tmp_path, monkeypatch):
    monkeypatch.setattr("finlake.edgar.limiter.user_cache", lambda: tmp_path / "cache")
    with Edgar() as server:
        yield server
        server.shutdown()


@pytest.fixture
def landing(tmp_path):
    return str(tmp_path / "landing")


def settings_for(edgar, **changes):
    quick = {
        "identity": IDENTITY,
        "url": edgar.url,
        "data_url": edgar.url,
        "block_seconds": 0.4,
        "retry_seconds": 0.01,
        "rate": 200,
    }
    return EdgarSettings.model_construct(**quick | changes)


def fetch(edgar, landing, today=LATER, settings=None, **changes):
    request = {"families": frozenset(["annual", "quarterly"]), "since": date(2020, 1, 1), "until": date(2020, 3, 31)}
    with connect(settings or settings_for(edgar)) as client:
        return download(client, Landing(landing), Request(**request | changes), today)


def landed(landing):
    folder = Landing(landing)
    paths = folder.storage.find(folder.path("filings"))
    return sorted((path.rpartition("/")[2][:20], gzip.decompress(folder.storage.cat_file(path))) for path in paths)


def served(edgar, *accessions):
    return sorted(
        (path[-24:-4], body) for path, body in edgar.files.items() if not accessions or path[-24:-4] in accessions
    )


@pytest.mark.parametrize("storage", ["local", "object"])
def test_each_filing_lands_once_and_a_second_run_asks_for_nothing(edgar, landing, storage, tmp_path):
    landing = landing if storage == "local" else f"memory://{uuid.uuid4().hex}"
    wanted = [edgar.add(DAY, form) for form in ("10-K405", "10QSB/A")] + [edgar.add(DAY, ciks=(5, 6))]
    edgar.add(DAY, "8-K"), edgar.add(DAY, "NT 10-K"), edgar.add(date(2020, 4, 1))
    assert fetch(edgar, landing, is_dry_run=True)["due"] == 3
    assert not Landing(landing).storage.exists(landing)
    assert fetch(edgar, landing)["landed"] == 3
    assert landed(landing) == served(edgar, *wanted)
    assert {agent for _, _, agent in edgar.requests} == {IDENTITY}
    edgar.requests.clear()
    assert fetch(edgar, landing)["due"] == 0
    assert edgar.requests == []
    assert list(audit.days(Store(str(tmp_path / "lake")), Landing(landing)).rows) == [(DAY, 6, 0, 0, 3, 0, 3, False, 0)]


def test_a_nightly_run_reads_daily_indexes_and_marks_removals(edgar, landing, tmp_path):
    gone, _ = edgar.add(DAY), edgar.add(date(2020, 1, 31))
    edgar.rebuilt_on = date(2020, 2, 1)
    fetch(edgar, landing, today=date(2020, 2, 3))
    new = edgar.add(date(2020, 2, 3))
    edgar.rows = [row for row in edgar.rows if row[3] != gone]
    edgar.requests.clear()
    assert fetch(edgar, landing, today=date(2020, 2, 4))["removed"] == 1
    assert edgar.paths("/data/") == [f"/Archives/edgar/data/7/{new}.txt"]
    assert landed(landing) == served(edgar)
    lake = open_lake(tmp_path / "lake", settings={"edgar.landing": landing})
    removals = lake.sql("SELECT accession, removed_on FROM edgar_index WHERE removed_on NOTNULL")
    assert removals.to_pylist() == [{"accession": gone, "removed_on": date(2020, 2, 4)}]


def test_a_closed_quarter_is_read_again_after_a_week(edgar, landing):
    edgar.add(DAY)
    for days in (0, 6, 7):
        fetch(edgar, landing, today=LATER + timedelta(days=days))
    assert len(edgar.paths("full-index")) == 2


@pytest.mark.parametrize("fault", [500, 503, "cut", "dropped", 429, 403])
def test_passing_faults_are_retried(edgar, landing, fault):
    edgar.faults[edgar.add(DAY)] += [fault] * 2
    edgar.faults["master.idx"] += [fault] * (fault != 403)
    assert fetch(edgar, landing)["failed"] == 0
    assert landed(landing) == served(edgar)


def test_lasting_faults_are_counted_and_tried_again_next_time(edgar, landing):
    edgar.faults[edgar.add(DAY)] += ["cut"] * 4
    edgar.faults[edgar.add(DAY)] += [404]
    sound = edgar.add(DAY)
    assert fetch(edgar, landing)["failed"] == 2
    assert landed(landing) == served(edgar, sound)
    assert fetch(edgar, landing)["landed"] == 2


@pytest.mark.parametrize("faults", [[503] * 4, [404]])
def test_an_index_that_fails_is_never_taken_for_an_empty_one(edgar, landing, faults):
    edgar.faults["master.idx"] += faults
    with pytest.raises(Unavailable):
        fetch(edgar, landing)


def test_a_block_pauses_every_thread_and_outlasts_the_run(edgar, landing):
    for _ in range(6):
        edgar.add(DAY)
    edgar.faults["/data/"] += [None] + [429] * 4
    with pytest.raises(FinlakeError, match="keeps blocking"):
        fetch(edgar, landing, settings=settings_for(edgar, rate=4))
    fetch(edgar, landing)
    after_blocks = [later[0] - earlier[0] for earlier, later in pairwise(edgar.requests[2:7])]
    assert len(after_blocks) == 4 and min(after_blocks) >= 0.4
    assert landed(landing) == served(edgar)


@pytest.mark.parametrize("identity", ["", "Test Firm", "test@example.com", "Test\r\nX: y test@example.com"])
def test_no_request_is_made_without_an_identity(edgar, landing, identity):
    with pytest.raises(UsageError, match=r"edgar\.identity"):
        fetch(edgar, landing, settings=settings_for(edgar, identity=identity))
    assert edgar.requests == []


def test_a_refused_first_request_reports_the_identity(edgar, landing):
    edgar.faults["master.idx"] += [403]
    with pytest.raises(FinlakeError, match="Test Firm"):
        fetch(edgar, landing)
    assert len(edgar.requests) == 1


def test_a_second_downloader_is_refused(edgar, landing):
    with connect(settings_for(edgar)), pytest.raises(FinlakeError, match="another download"):
        fetch(edgar, landing)


def test_tickers_and_company_facts(edgar, landing):
    ours = edgar.add(DAY)
    edgar.add(DAY, ciks=(8,))
    with pytest.raises(UsageError, match="--cik"):
        fetch(edgar, landing, tickers=frozenset(["GONE"]))
    fetch(edgar, landing, tickers=frozenset(["zzm.b"]))
    assert landed(landing) == served(edgar, ours)
    assert [fetch(edgar, landing, with_facts=True)["facts"] for _ in range(2)] == [2, 0]
    folder = Landing(landing)
    assert gzip.decompress(
        folder.storage.cat_file(folder.path("reference/companyfacts/CIK0000000007.json.gz"))
    ).startswith(b'{"cik": 7')
    assert folder.storage.exists(folder.path(f"reference/company_tickers.{LATER}.json.gz"))


def test_killed_blocked_and_cut_off_it_ends_with_every_filing_once(edgar, landing, tmp_path, new_session):
    accessions = [edgar.add(DAY) for _ in range(24)]
    edgar.add(DAY, "4")
    unreadable = next(iter(edgar.files))
    edgar.files[unreadable] = b"<SEC-DOCUMENT>\n</SEC-DOCUMENT>\n"
    for accession, fault in zip(accessions[3::5], ["cut", 429, "dropped", 403, 503], strict=True):
        edgar.faults[accession].append(fault)
    options = {key: value for key, value in dict(settings_for(edgar, rate=8)).items() if key != "landing"}
    environment = (
        os.environ
        | {f"FINLAKE_EDGAR__{key.upper()}": str(value) for key, value in options.items()}
        | {"XDG_CACHE_HOME": str(tmp_path)}
    )
    command = ["download", "--since", "2020", "--until", "31 March 2020", "--to", landing]
    for requests in (6, 15):
        process = subprocess.Popen([FINLAKE, *command], env=environment, stderr=subprocess.DEVNULL)
        while len(edgar.requests) < requests and process.poll() is None:
            time.sleep(0.005)
        process.kill()
        assert process.wait() == -9
    assert "24 selected" in finlake(*command, env=environment).stdout
    assert landed(landing) == served(edgar, *accessions)
    times = sorted(moment for moment, _, _ in edgar.requests)
    assert min(ninth - first for first, ninth in zip(times, times[8:], strict=False)) >= 1

    session = new_session()
    ingest(session, [f"{landing}/filings"], filings_reader(session.settings.run.file_seconds))
    status = finlake(
        "--lake", session.store.root, "--set", f"edgar.landing={landing}", "status", "--days", "--format", "csv"
    )
    assert status.stdout.splitlines()[1] == "2020-01-02,25,23,1,1,0,0,true,0"


@given(
    st.text(st.characters(codec="latin-1", exclude_characters="\n"), max_size=20),
    st.dates(date(1993, 1, 1), date(2100, 1, 1)),
    st.integers(0, 60),
)
def test_an_index_row_is_read_whole_or_refused(company, day, cut):
    line = f"7|{company}|10-K|{day:%Y%m%d}|edgar/data/7/9999999901-20-000001.txt"
    data = (INDEX_HEADER + line[: max(1, len(line) - cut)]).encode("latin-1")
    if cut:
        with pytest.raises(BadInput, match="cut short"):
            read_index(data)
    else:
        assert read_index(data) == [("9999999901-20-000001", 7, company, "10-K", day)]
