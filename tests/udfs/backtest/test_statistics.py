import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.udfs.backtest.cross_section import fifths_of, rank_correlation
from finlake.udfs.backtest.record import Date, Record
from finlake.udfs.backtest.series import corrected, lags_for, mean_of


def test_fifths_are_cut_as_pandas_does():
    for count in range(5, 140):
        values = np.random.default_rng(count).normal(size=count)
        assert (fifths_of(values).argmax(axis=1) == pd.qcut(values, 5, labels=False)).all()


def test_tied_firms_share_their_places():
    shares = fifths_of(np.array([0.0] * 9 + [3]))
    assert shares[0] == pytest.approx(np.array([2, 2, 2, 2, 1]) / 9)
    assert shares[-1].tolist() == [0, 0, 0, 0, 1]


@given(st.lists(st.integers(0, 6), min_size=5, max_size=40))
def test_each_firm_is_placed_once_and_no_fifth_is_empty(values):
    shares = fifths_of(np.array(values, float))
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (np.diff(values @ shares / shares.sum(axis=0)) > -1e-9).all()


def test_a_control_takes_out_what_it_explains():
    shared, first, second = np.random.default_rng(0).normal(size=(3, 2000))
    assert rank_correlation(shared + first, shared + second) > 0.4
    assert abs(rank_correlation(shared + first, np.column_stack([shared + second, shared]))) < 0.07
    assert np.isnan(rank_correlation(shared, np.column_stack([second, shared])))
    assert np.isnan(rank_correlation(np.zeros(2000), second))


@pytest.mark.parametrize(("periods", "overlap"), [(8, 0), (36, 0), (60, 5)])
def test_one_in_twenty_series_without_a_mean_passes(periods, overlap):
    noise = np.random.default_rng(periods).normal(size=(600, periods + overlap))
    series = np.lib.stride_tricks.sliding_window_view(noise, overlap + 1, axis=1).sum(axis=2)
    assert 0.025 < np.mean([mean_of(each, lags_for(periods) + 2 * overlap).p < 0.05 for each in series]) < 0.08


def test_holms_correction_counts_the_columns_that_are_not_given():
    assert corrected([0.01, np.nan, 0.02], 0) == pytest.approx([0.03, np.nan, 0.04], nan_ok=True)
    assert corrected([0.01, 0.2], 10) == pytest.approx([0.1, 1])


def test_a_keyword_of_a_volatile_industry_is_no_signal_within_industries():
    rng, industries = np.random.default_rng(0), np.arange(200) % 5
    is_volatile, record = industries < 2, Record(150, [1], 10)
    for number in range(150):
        returns = rng.lognormal(0, np.where(is_volatile, 0.6, 0.05))[:, None]
        values = is_volatile * (rng.random(200) < 0.2) * rng.random(200)
        record.add(Date(number, np.arange(200), returns, returns, industries), values)
    assert all(abs(mean_of(each, 2).t) < 2 for each in (record.ics[1], record.spreads, record.volatility_ics))
