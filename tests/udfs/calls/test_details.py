from datetime import UTC, date, datetime

import pytest

from finlake.udfs.calls.heading import read_heading, read_name
from finlake.udfs.details import details_of, read_period
from tests.udfs.calls.layouts import fmp, plain
from tests.udfs.calls.test_call import START, read


@pytest.mark.parametrize(
    "line", ["Quarter ended on March 31, 2024", "Period: March 31, 2024", "Qtr End: 2024-03-31", "as of 31 March 2024"]
)
def test_a_periods_end_is_not_the_calls_day(line):
    assert read_heading([line]).day is None


@pytest.mark.parametrize(
    ("clock", "hour"),
    [
        ("5:00 PM Eastern Time", 21),
        ("17:00 Central European Time", 15),
        ("17:00 Eastern European Time", 14),
        ("8:00 ET", 12),
        ("5:00 ET", None),
        ("5:00 PM IST", None),
        ("5:00 PM Sydney time", None),
    ],
)
def test_a_time_counts_only_if_its_half_of_the_day_and_its_zone_are_clear(clock, hour):
    call = read(f"April 25, 2024 {clock}\n{plain()}", options={"zone": "Asia/Tokyo"})
    assert (call.call_on, call.call_at) == (date(2024, 4, 25), hour and datetime(2024, 4, 25, hour, tzinfo=UTC))


def test_a_tables_time():
    assert details_of({"date": "2024-04-25", "time": "17:00", "zone": "ET"}).moment == START
    for unclear in ("5:00", "AMC"):
        assert details_of({"date": "2024-04-25", "time": unclear, "zone": "ET"}).moment is None


def test_a_side_table_may_add_only_the_time(tmp_path):
    (tmp_path / "side.csv").write_text("ticker,year,quarter,time,zone,source\nZZM,2024,1,21:00,UTC,Vendor\n")
    assert read(fmp(), "call.json", side=tmp_path / "side.csv").call_at == START


def test_the_pages_own_time_is_not_the_calls():
    assert read_heading(["Apr. 25, 2024 9:14 PM ET", "Earnings Call April 25, 2024 5:00 PM ET"]).moment == START


@pytest.mark.parametrize(
    ("title", "period"),
    [
        ("February 5, 2024 Fourth Quarter Call", (None, None)),
        ("ZZM_Q4_2024-02-05", (None, None)),
        ("Fourth Quarter and Fiscal Year 2023", (2023, 4)),
        ("F4Q08", (2008, 4)),
        ("Q3 FY 24", (2024, 3)),
        ("2016-04-26 Q2 2015", (2015, 2)),
    ],
)
def test_fiscal_periods(title, period):
    assert read_period(title) == period


@pytest.mark.parametrize(
    ("title", "ticker"),
    [("Marrow LP (NYSE:ET)", "ET"), ("Marrow (Cayman) Ltd. (ZZM) Q1 2024", "ZZM"), ("Marrow Holdings (UK)", None)],
)
def test_tickers_in_titles(title, ticker):
    assert read_heading([title]).ticker == ticker


def test_a_word_in_a_files_name_is_no_ticker():
    assert [read_name(f"{word}_2024_Q1.txt").ticker for word in ("DRAFT", "ZZM_EN")] == [None, "ZZM"]
