from dataclasses import replace
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.udfs.changes import pairing
from finlake.udfs.changes.pairing import DAYS_BACK, Filing, Part, pairs

MDNA = Part("7", "mdna", "found", 1000)


def filing(name, period, form="10-K", parts=(MDNA,), lag=60, **more):
    filed = date.fromisoformat(period) + timedelta(lag)
    moment = datetime.combine(filed, datetime.min.time())
    return replace(Filing(name, form, parts, date.fromisoformat(period), filed, filed.year, moment), **more)


def outcome(*filings, name="new", item="7"):
    [pair] = [each for each in pairs(filings) if (each.doc_id, each.item) == (name, item)]
    return pair.status, pair.previous_id


OLD, NEW = filing("old", "2019-12-31"), filing("new", "2020-12-31")


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([OLD, filing("older", "2018-12-31"), filing("q", "2019-12-31", "10-Q")], ("compared", "old")),
        ([filing("weeks", "2019-12-26", "10-K405")], ("compared", "weeks")),
        ([replace(OLD, available_at=NEW.available_at, form="FORM 10K")], ("compared", "old")),
        ([replace(OLD, form="8-K")], ("no_previous", None)),
        ([filing("two years", "2018-12-31")], ("no_previous", None)),
        ([filing("june", "2019-06-30")], ("shifted", "june")),
        ([filing("june", "2019-06-30"), filing("short", "2019-12-31", "10-KT")], ("shifted", "short")),
        ([filing("late", "2019-12-31", lag=500)], ("no_previous", None)),
        ([replace(OLD, parser="filings 0")], ("other_parser", "old")),
        ([replace(OLD, parts=[MDNA._replace(status="pointer")])], ("no_text", "old")),
        ([replace(OLD, parts=[])], ("no_previous_section", "old")),
        (
            [replace(OLD, form="10-KSB", parts=[MDNA._replace(item="6"), Part("7", "other", "found", 9)])],
            ("compared", "old"),
        ),
        ([replace(OLD, parts=[MDNA._replace(topic="financial_statements")])], ("no_previous_section", "old")),
    ],
)
def test_an_annual_report(others, expected):
    assert outcome(NEW, *others) == expected


def test_a_quarter_meets_its_own_and_never_a_neighbour():
    new, first, second, third = (
        filing(name, day, "10-Q")
        for name, day in (("new", "2020-06-27"), ("1", "2019-03-30"), ("2", "2019-06-29"), ("3", "2019-09-28"))
    )
    assert outcome(new, first, second, third) == ("compared", "2")
    assert outcome(new, first, third) == ("no_previous", None)
    assert outcome(new, filing("may", "2019-05-31", "10-Q")) == ("shifted", "may")
    assert outcome(replace(new, period=None, filed_on=date(2020, 10, 13)), third) == ("shifted", "3")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "amended"),
        ({"parts": [MDNA._replace(length=200)]}, "old"),
        ({"parts": [Part("11", "compensation", "found", 5000)]}, "old"),
        ({"available_at": datetime(2021, 6, 1)}, "old"),
        ({"available_at": None}, "old"),
        ({"parts": [MDNA._replace(status="suspect")]}, "old"),
    ],
)
def test_an_amendment_is_the_baseline_only_for_what_it_had_restated_in_full(changes, expected):
    assert outcome(OLD, NEW, filing("amended", "2019-12-31", "10-K/A", lag=120, **changes)) == ("compared", expected)


@pytest.mark.parametrize("has_periods", [True, False])
@pytest.mark.parametrize(("length", "status"), [(900, "compared"), (200, "partial_amendment")])
def test_an_amendment_is_compared_with_the_year_before_its_original(has_periods, length, status):
    filings = [OLD, NEW, filing("amended", "2020-12-31", "10-K/A", [MDNA._replace(length=length)], lag=400)]
    filings = filings if has_periods else [replace(each, period=None) for each in filings]
    assert outcome(*filings, name="amended") == (status, "old")


def test_without_periods_filing_dates_or_years_serve():
    for lacks, basis, days in (({}, "filing_date", 366), ({"filed_on": None}, "filing_year", None)):
        _, pair = pairs([replace(each, period=None, **lacks) for each in (NEW, OLD)])
        assert (pair.status, pair.previous_id, pair.basis, pair.gap_days) == ("compared", "old", basis, days)
    quarters = [replace(each, form="10-Q", period=None, filed_on=None) for each in (NEW, OLD)]
    assert outcome(*quarters) == ("unidentified", None)
    assert [pair.status for pair in pairs([NEW], has_company=False)] == ["unidentified"]


ENDS = st.sampled_from([f"{year}-{end}" for year in (2016, 2018, 2019, 2020) for end in ("06-30", "12-31")])
FILED = st.tuples(ENDS, st.sampled_from(["10-K", "10-K/A", "10-Q", "10-Q/A"]), st.sampled_from([40, 41, 300, 700]))


@given(st.lists(FILED, max_size=8), st.booleans(), st.randoms())
def test_later_filings_those_beyond_reach_and_their_order_change_no_pair(drawn, has_periods, random):
    filings = [filing(str(n), end, form, lag=lag) for n, (end, form, lag) in enumerate(drawn)]
    filings = filings if has_periods else [replace(each, period=None) for each in filings]
    found = {pair.doc_id: pair for pair in pairs(random.sample(filings, len(filings)))}
    for last in filings:
        assert found[last.doc_id] in pairs(
            [each for each in filings if 0 <= (last.filed_on - each.filed_on).days <= DAYS_BACK]
        )


def test_the_work_grows_with_the_number_of_filings_and_not_its_square(monkeypatch):
    calls, was_public = [], pairing._was_public
    monkeypatch.setattr(pairing, "_was_public", lambda *both: calls.append(both) or was_public(*both))
    counts = []
    for years in (20, 200):
        list(
            pairs(
                [
                    filing(f"{year}{form}", f"{year}-12-31", form)
                    for year in range(1900, 1900 + years)
                    for form in ("10-K", "10-K/A")
                ]
            )
        )
        counts.append(len(calls))
        calls.clear()
    assert counts[1] < 12 * counts[0]
