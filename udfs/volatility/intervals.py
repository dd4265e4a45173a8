"""An interval for the mean difference between two methods' squared errors."""

from collections.abc import Sequence

import numpy as np

_MIN_CLUSTERS = 5


def clustered_interval(sums: Sequence[float], counts: Sequence[int]) -> tuple[float, float] | None:
    """A cluster-robust 95% interval for the mean, from the sum and the count of the differences in each cluster."""
    from scipy.stats import t

    if (clusters := len(sums)) < _MIN_CLUSTERS:
        return None
    mean = sum(sums) / sum(counts)
    residuals = np.array(sums) - mean * np.array(counts)
    error = np.sqrt(clusters / (clusters - 1) * (residuals**2).sum()) / sum(counts)
    half = float(t.ppf(0.975, clusters - 1) * error)
    return mean - half, mean + half
