"""An interval for the mean difference between two methods' squared errors, whose labels overlap in time."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from finlake.udfs.volatility.realised import Floats

_TRADING_DAYS_A_WEEK = 5
_MIN_STRETCHES = 4
"""The fewest independent stretches of time, each as long as a label, that give an interval."""


def overlap_interval(
    weeks: Sequence[date], sums: Sequence[float], counts: Sequence[int], horizon: int
) -> tuple[float, float] | None:
    """A 95% interval for the mean, from each week's Monday, and the sum and the count of its differences.

    The variance is Newey and West's, over calendar weeks. On a short sample that is too small and very uncertain. So,
    in the manner of Bell and McCaffrey, its bias and its degrees of freedom are worked out for the case that all
    documents share the market's shocks for as long as their labels of `horizon` trading days overlap.
    """
    from scipy.special import stdtrit

    numbers = np.array([week.toordinal() // 7 for week in weeks])
    apart, shares = np.abs(numbers[:, None] - numbers), np.array(counts) / sum(counts)
    covariance = _correlations(apart.max(), horizon)[apart] * np.outer(shares, shares)
    if 1 / covariance.sum() < _MIN_STRETCHES:
        return None
    # The second term lets a long sample also allow for calm and wild spells that outlast a label.
    bandwidth = max(2 * horizon / _TRADING_DAYS_A_WEEK, 1.3 * len(weeks) ** 0.5)
    kernel = np.maximum(0, 1 - apart / bandwidth)
    expected = kernel @ _of_residuals(covariance, shares)
    degrees = np.trace(expected) ** 2 / (expected * expected.T).sum()
    mean = sum(sums) / sum(counts)
    residuals = np.array(sums) / sum(counts) - mean * shares
    variance = max(0, residuals @ kernel @ residuals) * covariance.sum() / np.trace(expected)
    half = float(stdtrit(degrees, 0.975) * variance**0.5)
    return mean - half, mean + half


def _correlations(most_weeks: int, horizon: int) -> Floats:
    """For weeks 0 to `most_weeks` apart, the days that their labels share on average, relative to those of one week."""
    weekdays = np.arange(_TRADING_DAYS_A_WEEK)
    days_apart = _TRADING_DAYS_A_WEEK * np.arange(most_weeks + 1)[:, None, None] + weekdays[:, None] - weekdays
    shared = np.maximum(0, horizon - np.abs(days_apart)).mean(axis=(1, 2))
    return np.asarray(shared / shared[0])


def _of_residuals(covariance: Floats, shares: Floats) -> Floats:
    """The covariance of the weeks' terms once each has lost its share of their total."""
    with_total = np.outer(shares, covariance.sum(axis=0))
    return np.asarray(covariance - with_total - with_total.T + covariance.sum() * np.outer(shares, shares))
