"""The paired t-test of differences, clustered by company, from sums that are kept for each part of the sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

_ROUNDING = 1e-13
"""A smaller standard error is only the rounding of companies' equal means."""


class Moments(NamedTuple):
    documents: int
    mean_delta: float
    squared_deviations: float
    """The sum of the squared differences from the mean."""


class Cluster(NamedTuple):
    """One company's differences."""

    documents: int
    total: float


@dataclass(frozen=True)
class PairedTest:
    companies: int
    mean_delta: float
    sd_delta: float | None = None
    t_value_unclustered: float | None = None
    t_value: float | None = None
    p_value: float | None = None
    p_value_lower: float | None = None


def moments_of(deltas: Sequence[float]) -> Moments:
    return _pooled([Moments(1, delta, 0.0) for delta in deltas])


def paired_test(parts: Sequence[Moments], clusters: Sequence[Cluster]) -> PairedTest:
    """`parts` and `clusters` divide the same sample in two ways."""
    from scipy.special import stdtr  # slow to import, and needed by one job only

    count, mean, squares = _pooled(parts)
    if count < 2 or not squares:
        return PairedTest(len(clusters), mean, 0.0 if count > 1 else None)
    deviation = math.sqrt(squares / (count - 1))
    unclustered = PairedTest(len(clusters), mean, deviation, mean / (deviation / math.sqrt(count)))
    if len(clusters) < 2 or (error := clustered_error(clusters)) < _ROUNDING:
        return unclustered
    t_value, degrees = mean / error, len(clusters) - 1
    return replace(
        unclustered,
        t_value=t_value,
        p_value=float(2 * stdtr(degrees, -abs(t_value))),
        p_value_lower=float(stdtr(degrees, t_value)),
    )


def clustered_error(clusters: Sequence[Cluster]) -> float:
    """The standard error of the mean (Liang and Zeger), with the small-sample factor of Stata and statsmodels."""
    count = sum(each.documents for each in clusters)
    mean = math.fsum(each.total for each in clusters) / count
    squares = math.fsum((each.total - each.documents * mean) ** 2 for each in clusters)
    return math.sqrt(len(clusters) / (len(clusters) - 1) * squares) / count


def _pooled(parts: Sequence[Moments]) -> Moments:
    """Exact sums give the same bits in any order. Equal means stay as they are, so that rounding adds no variance."""
    count, means = sum(each.documents for each in parts), {each.mean_delta for each in parts}
    mean = min(means) if len(means) == 1 else math.fsum(each.documents * each.mean_delta for each in parts) / count
    between = (each.documents * (each.mean_delta - mean) ** 2 for each in parts)
    return Moments(count, mean, math.fsum([*between, *(each.squared_deviations for each in parts)]))
