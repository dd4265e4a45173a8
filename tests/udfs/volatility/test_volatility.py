import math
from datetime import date, datetime
from statistics import pstdev

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.jobs.volatility.event_windows import PRICES_AFTER, PRICES_BEFORE
from finlake.udfs import availability
from finlake.udfs.volatility.realised import label_reasons, past_features, returns_of
from finlake.udfs.volatility.regressions import NEEDED, forecasts
from finlake.udfs.volatility.sessions import new_york


@pytest.mark.parametrize(
    ("moment", "timing", "days"),
    [
        ("2023-11-21 08:00", "before_open", (20, 21, 20)),
        ("2023-11-21 09:30", "before_open", (20, 21, 20)),
        ("2023-11-21 09:30:00.5", "in_session", (21, 21, 20)),
        ("2023-11-21 16:00", "after_close", (21, 22, 21)),
        ("2023-11-22 23:30", "after_close", (22, 24, 22)),
        ("2023-11-23 11:00", "closed", (22, 24, 22)),  # Thanksgiving
        ("2023-11-24 12:59", "in_session", (24, 24, 22)),
        ("2023-11-24 14:00", "after_close", (24, 27, 24)),  # a half day
    ],
)
def test_event_time(moment, timing, days):
    event = new_york().event(datetime.fromisoformat(moment).replace(tzinfo=availability.NEW_YORK), False)
    assert event == (timing, *(date(2023, 11, day) for day in days))


@pytest.mark.parametrize(("day", "event_day", "trading_day"), [(26, 26, 31), (27, 26, 31), (29, 26, 31)])
def test_a_date_alone_is_after_the_close(day, event_day, trading_day):
    """The exchange was shut for a hurricane on 29 and 30 October 2012."""
    event = new_york().event(availability.of_date(date(2012, 10, day))[0], True)
    assert event[:3] == ("date_only", date(2012, 10, event_day), date(2012, 10, trading_day))


FIRST = 9000
CLOSES = 100 * np.cumprod(1 + np.random.default_rng(0).normal(0, 0.02, 100))


def returns(without=(), **columns):
    kept = [n for n in range(100) if n not in without]
    values = {
        name: np.array(columns.get(name, [np.nan] * 100))[kept] for name in ("close", "adj_close", "daily_return")
    }
    return returns_of(one_file({"date": new_york().days[FIRST + np.array(kept)], **values}), new_york())


def one_file(columns):
    """With the returns that `ingest` adds."""
    closes = np.where(np.isnan(columns["adj_close"]), columns["close"], columns["adj_close"])
    added = {"previous_date": np.roll(columns["date"], 1), "close_return": closes / np.roll(closes, 1) - 1}
    return pa.table(columns | added)


def formula(first, last):
    return math.log(pstdev([CLOSES[n] / CLOSES[n - 1] - 1 for n in range(first, last + 1)]))


def test_day_0_is_in_neither_window():
    own, days = returns(adj_close=CLOSES, close=CLOSES[::-1]), np.array([FIRST + 40] * 2)
    assert own.log_volatility(days + 1, 7)[0] == pytest.approx(formula(41, 47))
    past = past_features(own, days, days - [0, 1], (3, 30))
    assert [past[f"past_volatility_{n}"][0] for n in (3, 30)] == pytest.approx([formula(37, 39), formula(10, 39)])
    assert past["past_return_30"][0] == pytest.approx(CLOSES[39] / CLOSES[9] - 1)
    assert past["event_return"] == pytest.approx([CLOSES[40] / CLOSES[39] - 1, np.nan], nan_ok=True)
    assert past["is_adjusted"].all() and not returns(close=CLOSES).is_adjusted(days, 3).any()


def test_the_typical_move_is_that_of_the_250_days_before_day_0():
    moves = np.r_[np.full(10, 0.5), np.tile([0.01, -0.03], 125), 0.5]
    prices = dict.fromkeys(("close", "adj_close"), np.full(261, np.nan)) | {"daily_return": moves}
    own = returns_of(one_file(prices | {"date": new_york().days[FIRST : FIRST + 261]}), new_york())
    days = np.array([FIRST + 260])
    assert past_features(own, days, days, (3,))["typical_move"] == pytest.approx([0.02])


def test_why_a_value_is_missing():
    flat = np.r_[CLOSES[:60], CLOSES[59] * 1.01 ** np.arange(1, 41)]
    own = returns([20, *range(90, 100)], adj_close=flat)
    days = FIRST + np.array([10, 17, 20, 21, 70, 87, 98])
    priced = np.arange(len(new_york().days)) <= FIRST + 99
    assert label_reasons(own, days, 3, priced) == [None, "gap", "gap", None, "zero_variance", "delisted", "not_yet"]
    assert label_reasons(own, FIRST + np.array([96, 97]), 3, priced) == ["delisted", "not_yet"]
    days = FIRST + np.array([3, 4, 22, 70])
    assert past_features(own, days, days, (3,))["price_reason"] == ["short_history", None, "gap", "zero_variance"]


@pytest.mark.parametrize(
    ("closes", "adjusted", "in_file", "expected", "is_raw"),
    [
        pytest.param((400, 101), (400, 101), None, np.nan, False, id="a split between two downloads"),
        pytest.param((10, 101), None, None, np.nan, False, id="a reverse split"),
        pytest.param((400, 101), (400, 101), 0.01, 0.01, False, id="a split, and a download with both days"),
        pytest.param((100, 101), (100, 98), None, 0.01, True, id="a dividend between two downloads"),
        pytest.param((400, 101), (100, 101), None, 0.01, True, id="one download in two files"),
        pytest.param((100, 93), (80, 96), 0.2, 0.2, False, id="a special dividend"),
        pytest.param((100, 40), (100, 40), -0.6, -0.6, False, id="a crash"),
        pytest.param((100, 101), (100, 101), 9.1, 0.01, True, id="a slip that a newer file corrects"),
    ],
)
def test_a_return_needs_two_prices_on_one_basis(closes, adjusted, in_file, expected, is_raw):
    days = new_york().days[FIRST : FIRST + 2]
    columns = {"close": closes, "adj_close": adjusted, "daily_return": None, "close_return": (None, in_file)}
    prices = {name: pa.array(values or [None] * 2, "double") for name, values in columns.items()}
    previous = pa.array([None, days[0].item() if in_file else None], "date32")
    found = returns_of(pa.table(prices | {"date": days, "previous_date": previous}), new_york())
    assert (found.values[FIRST + 1], found.is_raw[FIRST + 1]) == (pytest.approx(expected, nan_ok=True), is_raw)


def test_rows_that_pad_a_weekend_and_a_holiday_do_not_hide_the_next_return():
    days, closes = np.arange("2024-01-12", "2024-01-17", dtype="datetime64[D]"), np.array([100.0] * 4 + [120])
    nothing = np.full(5, np.nan)
    found = returns_of(
        one_file({"date": days, "close": nothing, "adj_close": closes, "daily_return": nothing}), new_york()
    )
    last = new_york().number(days[-1])
    assert (found.values[last], found.is_raw[last]) == (pytest.approx(0.2), False)


def test_a_vendors_return_over_a_gap_is_no_daily_return():
    values = returns([5], daily_return=np.full(100, 0.01)).values[FIRST : FIRST + 8]
    halted = returns(daily_return=np.where(np.arange(100) == 5, np.nan, 0.01)).values[FIRST : FIRST + 8]
    assert np.isnan(values).nonzero()[0].tolist() == np.isnan(halted).nonzero()[0].tolist() == [0, 5, 6]


@given(
    st.integers(0, 2**32), st.sampled_from([date(2001, 9, 10), date(2001, 9, 16), date(2002, 9, 3), date(2001, 7, 3)])
)
def test_prices_beyond_a_jobs_reach_change_nothing(seed, day):
    """The exchange was shut for a week in September 2001. The security is halted for months at a time."""
    random, sessions = np.random.default_rng(seed), new_york()
    days = sessions.days[(sessions.days > np.datetime64("1999")) & (sessions.days < np.datetime64("2004"))]
    days = days[np.cumsum(random.random(len(days)) < 0.01) % 2 == 0]
    moves, nothing = random.normal(0, 0.01, len(days)), np.full(len(days), np.nan)
    prices = one_file({"date": days, "daily_return": moves, "close": nothing, "adj_close": nothing})
    event = sessions.number(np.array([day], "datetime64[D]")) - random.integers(2)

    def results(prices):
        own = returns_of(prices, sessions)
        labels = [(own.log_volatility(event + 1, n), label_reasons(own, event, n, own.is_priced)) for n in (3, 30)]
        return repr(past_features(own, event, event, (3, 30))), repr(labels)

    for place, reach in enumerate((PRICES_BEFORE, PRICES_AFTER)):
        apart = (days - np.datetime64(day)).astype(int)
        assert results(prices.filter((-reach.back <= apart) & (apart <= reach.ahead)))[place] == results(prices)[place]


def test_price_only_is_least_squares_on_the_inputs_that_a_document_has():
    random, past = np.random.default_rng(0), NEEDED[:4]
    x, late = random.normal(-4, 0.5, (204, 4)), random.choice([-1.0, 1.0], 204)
    x[202, 3], x[203] = np.nan, np.nan
    y = x[:200].mean(1) + late[:200] / 2 + random.normal(0, 0.1, 200)
    columns = dict.fromkeys(NEEDED, np.full(204, np.nan)) | dict(zip(past, x.T, strict=True))
    rows = pa.table(columns | {"timing": ["date_only"] * 204, "late_in_day": late})
    found = forecasts(rows[:200], y, rows[200:])
    for row, width in ((200, 4), (202, 3)):
        slopes = np.linalg.lstsq(np.c_[np.ones(200), x[:200, :width]], y)[0]
        assert found["price_only"][row - 200] == pytest.approx(slopes @ np.r_[1, x[row, :width]])
    assert np.isnan(found["price_only"][3]) and found["ridge"][3] == pytest.approx(-4 + late[203] / 2, abs=0.1)
    assert found["ridge"][:2] == pytest.approx(x[200:202].mean(1) + late[200:202] / 2, abs=0.1)
    assert found["ridge_prices"][:2] == pytest.approx(found["ridge"][:2])  # a greeting is no gain from text


def test_the_market_and_earlier_reactions_are_no_gain_from_text():
    """An earlier reaction says something of the label only if the new reaction is still ahead."""
    random = np.random.default_rng(0)
    market, reaction, is_ahead = random.normal(-5, 0.4, 600), random.uniform(0.01, 0.1, 600), random.random(600) < 0.5
    y = market + is_ahead * np.log(reaction / 0.01 + 1)
    columns = dict.fromkeys(NEEDED, np.full(600, np.nan)) | {
        "past_volatility_3": random.normal(-4, 0.5, 600),
        "typical_move": np.full(600, 0.01),
        "market_volatility_30": market,
        "past_reaction": reaction,
        "timing": np.where(is_ahead, "after_close", "in_session"),
    }
    found = forecasts(pa.table(columns)[:500], y[:500], pa.table(columns)[500:])
    assert found["ridge_prices"] == pytest.approx(y[500:], abs=0.05)
    assert found["ridge"] == pytest.approx(found["ridge_prices"])
