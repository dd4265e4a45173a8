from datetime import date, timedelta

import numpy as np
import pytest
from scipy import stats

from benchmarks.intervals import coverage, coverage_by_weeks, samples
from finlake.schemas.volatility import HORIZONS
from finlake.udfs.volatility.intervals import overlap_interval

DIFFERENCES = np.array([0.3, -0.1, 0.2, 0.5, 0.1, 0.4])


def mondays(apart, count=6):
    return [date(2020, 1, 6) + timedelta(weeks=apart * n) for n in range(count)]


def test_weeks_far_apart_give_students_interval_and_copies_do_not_narrow_it():
    expected = tuple(stats.ttest_1samp(DIFFERENCES, 0).confidence_interval())
    assert overlap_interval(mondays(13), DIFFERENCES, [1] * 6, 30) == pytest.approx(expected)
    assert overlap_interval(mondays(13), 9 * DIFFERENCES, [9] * 6, 30) == pytest.approx(expected)


def test_too_few_independent_stretches_give_no_interval():
    assert overlap_interval(mondays(1), DIFFERENCES, [1] * 6, 3)
    assert overlap_interval(mondays(1), DIFFERENCES, [1] * 6, 15) is None
    assert overlap_interval(mondays(13), DIFFERENCES, [100, 1, 1, 1, 1, 1], 3) is None
    assert overlap_interval(mondays(1, 1), [0.3], [5], 3) is None


@pytest.mark.parametrize("horizon", HORIZONS)
@pytest.mark.parametrize("has_seasons", [False, True])
def test_the_interval_holds_the_true_mean_95_times_in_100(horizon, has_seasons):
    drawn = list(samples(52, horizon, 0.3, has_seasons, 600))
    assert 0.93 < coverage(drawn, horizon) < 0.98
    assert horizon < 15 or coverage_by_weeks(drawn) < 0.85
