"""The paired t-test of differences, from sums that are kept for each part of the sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Moments(NamedTuple):
    documents: int
    mean_delta: float
    squared_deviations: float
    """The sum of the squared differences from the mean."""


@dataclass(frozen=True)
class PairedTest:
    mean_delta: float
    sd_delta: float | None = None
    t_value: float | None = None
    p_value: float | None = None
    p_value_lower: float | None = None


def moments_of(deltas: Sequence[float]) -> Moments:
    return _pooled([Moments(1, delta, 0.0) for delta in deltas])


def paired_test(parts: Sequence[Moments]) -> PairedTest:
    from scipy.special import stdtr  # slow to import, and needed by one job only

    count, mean, squares = _pooled(parts)
    if count < 2 or not squares:
        return PairedTest(mean, 0.0 if count > 1 else None)
    deviation = math.sqrt(squares / (count - 1))
    t_value = mean / (deviation / math.sqrt(count))
    return PairedTest(
        mean, deviation, t_value, float(2 * stdtr(count - 1, -abs(t_value))), float(stdtr(count - 1, t_value))
    )


def _pooled(parts: Sequence[Moments]) -> Moments:
    """Exact sums give the same bits in any order. Equal means stay as they are, so that rounding adds no variance."""
    count, means = sum(each.documents for each in parts), {each.mean_delta for each in parts}
    mean = min(means) if len(means) == 1 else math.fsum(each.documents * each.mean_delta for each in parts) / count
    between = (each.documents * (each.mean_delta - mean) ** 2 for each in parts)
    return Moments(count, mean, math.fsum([*between, *(each.squared_deviations for each in parts)]))
