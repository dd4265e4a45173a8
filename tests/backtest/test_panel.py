import csv
import io
import json
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars
import pytest

import finlake
from finlake.cli import output
from finlake.errors import FinlakeError
from tests.backtest.lakes import DAYS, call, lake_of, price_rows
from tests.lakes import command


def rows(table, *names):
    return [tuple(str(row[n]) if n == "date" else row[n] for n in names) for row in table.to_pylist()]


def test_a_value_counts_from_the_first_close_after_it(tmp_path):
    times = ["2019-07-01 15:59", "2019-07-02 16:00", "2019-07-03 13:30", "2019-07-06 12:00"]  # 3 July closes at 13:00
    lake = lake_of(tmp_path, [call("A", each, tone=float(n)) for n, each in enumerate(times)])
    assert rows(lake.panel("tone", every="day", until="2019-07-08"), "date", "tone") == [
        ("2019-07-01", 0),
        ("2019-07-02", 0),
        ("2019-07-03", 1),
        ("2019-07-05", 2),
        ("2019-07-08", 3),
    ]
    weeks = lake.panel("tone", every="week", since=date(2020, 4, 1), until="2020-04-12")
    assert rows(weeks, "date") == [("2020-04-03",), ("2020-04-09",)]  # Good Friday
    assert rows(lake.panel("tone", since=2019, until="2019-09-29"), "date") == [("2019-07-31",), ("2019-08-30",)]


def test_each_column_has_its_own_latest_value_and_age(tmp_path):
    lake = lake_of(
        tmp_path,
        [
            call("A", "2019-01-30 16:00", kind="filing", form="10-K", tone=1.0, fluidity=7.0),
            call("A", "2019-02-26 04:00", tone=2.0, fluidity_reason="no_text"),
            call("A", "2019-03-01 10:00", tone=np.inf, fluidity_reason="no_text"),
        ],
    )
    table = lake.panel("tone", "fluidity*", "kind", ages=True, max_age=timedelta(days=45))
    assert table.column_names[:6] == ["date", "cik", "ticker", "security_id", "tone", "fluidity"]
    assert rows(table, "date", "kind", "tone", "tone_age_days", "fluidity", "fluidity_age_days", "fluidity_reason") == [
        ("2019-01-31", "filing", 1, 1, 7, 1, None),
        ("2019-02-28", "call", 2, 2.5, 7, 29, None),
        ("2019-03-29", "call", 2, pytest.approx(31 + 11 / 24), None, None, "no_text"),
    ]
    assert rows(lake.panel(["tone"], kind="Filing", form="10-k", max_age=45), "tone") == [(1,), (1,)]


def test_a_firm_is_followed_across_identifiers_and_a_reused_ticker_is_not(tmp_path):
    lake = lake_of(
        tmp_path,
        [
            call("BRK-B", "2019-01-10 10:00", security_id=None, qa=1.0),
            call("BRK.B", "2019-02-10 10:00", security_id=None, cik=1, tone=2.0),
            call("OLD", "2019-01-10 10:00", cik=2, tone=3.0, qa=4.0),
            call("OLD", "2019-02-10 10:00", cik=3, tone=5.0),
            call(None, "2019-01-10 10:00", cik=4, tone=6.0),
            call(None, "2019-01-10 10:00", tone=7.0),
        ],
    )
    assert rows(lake.panel("tone,qa", until="2019-02-28"), "cik", "ticker", "tone", "qa") == [
        (2, "OLD", 3, 4),
        (4, None, 6, None),
        (None, "BRK-B", None, 1),
        (2, None, 3, 4),
        (3, "OLD", 5, None),
        (4, None, 6, None),
        (1, "BRK.B", 2, 1),
    ]


def test_other_kinds_say_who_a_firm_is_and_give_no_values(tmp_path):
    documents = [call("OLD", "2019-01-10 10:00", tone=1.0), call("NEW", "2019-03-10 10:00", tone=2.0)]
    for ticker, day in (("OLD", "2019-01-05"), ("NEW", "2019-02-05")):
        documents.append(call(ticker, f"{day} 10:00", kind="filing", cik=1, tone=9.0))
    table = lake_of(tmp_path, documents).panel("tone", "kind", kind="call", until="2019-03")
    assert rows(table, "cik", "ticker", "kind", "tone") == [
        (1, "OLD", "call", 1),
        (1, "NEW", "call", 1),
        (1, "NEW", "call", 2),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_later_documents_change_no_row_and_no_two_rows_share_an_identifier(tmp_path, seed):
    rng = np.random.default_rng(seed)
    times = pd.Timestamp("2018-01-01", tz="UTC") + pd.to_timedelta(np.sort(rng.integers(0, 900, 60)), "D")
    documents = pd.DataFrame(
        {
            "cik": pd.array(rng.choice([None, None, None, *range(1, 8)], 60), "Int64"),
            "ticker": rng.choice([None, *"ABCDEF"], 60),
            "security_id": rng.choice([None, None, None, *"STUVWX"], 60),
            "tone": np.where(rng.random(60) < 0.3, np.nan, rng.random(60)),
            "available_at": times,
        }
    )
    whole = lake_of(tmp_path / "whole", documents).panel("tone", every="week")
    early = lake_of(tmp_path / "early", documents[times < "2019-01-01"]).panel("tone", every="week", until=2018)
    assert len(early) > 100 and whole.slice(0, len(early)).to_pylist() == early.to_pylist()
    for name in ("cik", "ticker", "security_id"):
        assert not whole.to_pandas().dropna(subset=name).duplicated(["date", name]).any()


def test_the_end_of_a_download_is_no_delisting_and_a_permno_outlasts_a_long_halt(tmp_path):
    closes = pd.DataFrame(10.0, DAYS[(DAYS > "2019") & (DAYS < "2019-07")], ["permno:1", *"ABCDEFG"])
    closes.loc["2019-02-10":, "permno:1"], closes.loc["2019-04-20":, "permno:1"] = np.nan, 1
    older = price_rows(closes.loc[:"2019-02-10", ["E", "F", "G"]]).assign(source="older")
    prices = pd.concat([price_rows(closes.iloc[:, :5]), older])
    lake = lake_of(
        tmp_path, [call(each, "2019-01-10 12:00", tone=1.0) for each in ("A", "E", "permno:1")], prices=prices
    )
    assert rows(lake.panel("tone", returns=1, until="2019-01"), "forward_return_1") == [(0,), (None,), (-0.9,)]


def test_a_firm_that_drops_out_of_nightly_files_is_delisted(tmp_path):
    closes = pd.DataFrame(10.0, DAYS[(DAYS > "2019") & (DAYS < "2019-04")], list("ABCDE"))
    closes.loc["2019-02-11":, "A"], closes.loc["2019-02-14":, "A"] = 9, np.nan
    prices = price_rows(closes).assign(source=lambda each: each["date"].astype(str))
    lake = lake_of(tmp_path, [call("A", "2019-01-10 12:00", tone=1.0)], prices=prices)
    assert rows(lake.panel("tone", returns=1, until="2019-01"), "forward_return_1") == [(-0.1,)]


def test_a_hole_in_all_prices_is_no_delisting(tmp_path):
    days = DAYS[(DAYS > "2019") & (DAYS < "2019-08") & ~DAYS.month.isin([3, 4])]
    lake = lake_of(
        tmp_path, [call("A", "2019-01-10 12:00", tone=1.0)], prices=price_rows(pd.DataFrame(10.0, days, ["A"]))
    )
    assert rows(lake.panel("tone", returns=[1, 4], until="2019-01"), "forward_return_1", "forward_return_4") == [
        (0, None)
    ]


def test_random_lakes_agree_with_a_search_for_each_row(tmp_path, monkeypatch):
    monkeypatch.setattr("finlake.backtest.panel._BATCH_CELLS", 500)
    rng = np.random.default_rng(0)
    times = pd.Timestamp("2019-01-01", tz="UTC") + pd.to_timedelta(rng.integers(0, 24 * 500, 150), "h")
    values = np.where(rng.random((150, 2)) < 0.4, np.nan, rng.random((150, 2)))
    documents = pd.DataFrame(values, columns=["a", "b"]).assign(cik=rng.integers(1, 12, 150), available_at=times)
    table, expected = lake_of(tmp_path, documents).panel("a", "b", every="week", max_age=40, until="2019-11-20"), []
    weeks = DAYS.to_series().groupby(DAYS.to_period("W")).last()
    for day in weeks[(weeks > "2019") & (weeks < "2019-11-20")]:
        close = (day + pd.Timedelta(hours=16)).tz_localize("America/New_York")
        fresh = documents[(times < close) & (times >= close.tz_convert("UTC") - pd.Timedelta(days=40))]
        latest = fresh.sort_values("available_at", kind="stable").groupby("cik")[["a", "b"]].last()
        expected += [(f"{day:%F}", *each) for each in latest.astype(object).where(latest.notna(), None).itertuples()]
    assert len(expected) > 200
    assert rows(table, "date", "cik", "a", "b") == expected


def test_returns_begin_at_the_close_and_keep_delisted_firms(tmp_path):
    days = DAYS[(DAYS > "2019") & (DAYS < "2019-06-15")]
    closes = pd.DataFrame(10.0, days, ["UP", "GONE", "HALT", "REUSED", *"ABCD"])
    closes.loc["2019-01-31":, "UP"], closes.loc["2019-02-01":, "UP"] = 20, 22
    closes.loc["2019-02-11":, "GONE"], closes.loc["2019-02-14":, "GONE"] = 8, np.nan
    closes.loc["2019-02-27":, "HALT"], closes.loc["2019-03-05":, "HALT"] = np.nan, 3
    closes.loc["2019-02-05":, "REUSED"], closes.loc["2019-04-10":, "REUSED"] = np.nan, 50
    delisting = pd.DataFrame([{"security_id": "GONE", "date": pd.Timestamp("2019-02-14"), "daily_return": -0.5}])
    prices = pd.concat([price_rows(closes), delisting.assign(source="b")])
    lake = lake_of(tmp_path, [call(each, "2019-01-31 12:00", tone=1.0) for each in closes], prices=prices)
    found = lake.panel("tone", returns=[1, 2], until="2019-05-31").to_pandas().set_index("ticker")

    def returns(ticker, periods=1):
        return found.loc[ticker, f"forward_return_{periods}"].fillna(99).tolist()

    assert returns("UP") == [0.1, 0, 0, 0, 99]  # June is not over
    assert returns("UP", 2) == [0.1, 0, 0, 99, 99]
    assert returns("GONE") == returns("GONE", 2) == [-0.6, 99, 99, 99, 99]
    assert returns("HALT") == [-0.7, 99, 0, 0, 99]
    assert returns("REUSED") == [0, 99, 99, 99, 99]


def test_prices_of_a_tickers_next_holder_are_not_used(tmp_path):
    closes = pd.DataFrame(10.0, DAYS[(DAYS > "2019") & (DAYS < "2019-05")], ["A", "B"])
    closes.loc["2019-02-20":, "A"] = 90
    events = [{"doc_id": "d0000000", "prices_to": date(2019, 2, 19)}]
    lake = lake_of(tmp_path, [call("A", "2019-01-10 12:00", tone=1.0)], prices=price_rows(closes), events=events)
    assert rows(lake.panel("tone", returns=1, until="2019-02-28"), "forward_return_1") == [(0,), (None,)]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    words = [" =1+1", 'a "b", c\nd', None, "é"]
    lake_of(folder, [call(f"T{n}", "2019-01-10 12:00", tone=n / 3, word=w, flag=n > 1) for n, w in enumerate(words)])
    return folder


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_the_command_writes_what_sql_would(small, form, capsys, monkeypatch):
    monkeypatch.setattr("finlake.backtest.panel.warn_if_stale", lambda *_: None)
    names = ["tone", "word", "flag", "available_at"]
    table = finlake.open_lake(small).panel(*names, until="2019-02-28")
    output.write(table.column_names, [list(row.values()) for row in table.to_pylist()], form)
    read = (
        (lambda text: list(csv.reader(io.StringIO(text))))
        if form == "csv"
        else lambda text: list(map(json.loads, text.splitlines()))
    )
    expected = read(capsys.readouterr().out)
    assert len(expected) >= 8
    assert (
        read(command(small, "panel", *names, "--every", "month", "--until", "2019-02-28", "--format", form)) == expected
    )


def test_python_gets_arrow_without_spark(small):
    code = (
        f"import finlake, sys; lake = finlake.open_lake({str(small)!r}); lake.panel('tone'); lake.sql('FROM features')"
    )
    subprocess.run([sys.executable, "-c", f"{code}; assert 'pyspark' not in sys.modules"], check=True)
    lake = finlake.open_lake(small)
    assert polars.from_arrow(lake.panel("tone", until=2019)).shape == (48, 5)
    assert lake.sql("SELECT count(word) AS n FROM features").to_pylist() == [{"n": 3}]


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("tonne", {}, "did you mean tone"),
        ("tone; DROP", {}, "features has no column"),
        ("tone.x", {}, "only a map"),
        ("tone", {"every": "year"}, "choose from day, week, month"),
        ("tone", {"kind": "10-K"}, "choose from filing"),
        ("tone", {"kind": "news"}, "has no news"),
        ("tone", {"since": "2020", "until": "2019"}, "is after"),
        ("tone", {"since": "2024"}, "the documents are from 2019-01-10"),
        ("tone", {"until": "1950"}, "the documents are from 2019-01-10"),
        ("tone", {"since": "01/02/2019"}, "not a clear date"),
        ("tone", {"max_age": -1}, "above 0"),
        ("tone", {"returns": [0]}, "from 1 to"),
        ("tone", {"returns": 1}, "finlake ingest prices"),
    ],
)
def test_bad_input_says_what_to_do(small, column, options, message):
    with pytest.raises(FinlakeError, match=message):
        finlake.open_lake(small).panel(column, **options)


def test_a_lake_without_features_says_how_to_build_them(tmp_path):
    with pytest.raises(FinlakeError, match="finlake run features"):
        finlake.open_lake(tmp_path).panel("tone")
