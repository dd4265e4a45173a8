"""Whether the mean of a series of periods differs from 0, by Newey and West's (1987) standard errors."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

from finlake.udfs.volatility.realised import Floats

LEAST_PERIODS = 6
"""A shorter series gets no test. Each factor needs a period more."""


class Estimate(NamedTuple):
    value: float = math.nan
    t: float = math.nan
    p: float = math.nan
    periods: int = 0
    loadings: tuple[float, ...] = ()


def lags_for(periods: int) -> int:
    """Stock and Watson's rule of thumb."""
    return max(round(0.75 * math.cbrt(periods)) - 1, 0)


def lags_if_persistent(periods: int) -> int:
    """The rule of Lazarus, Lewis, Stock and Watson (2018), for a series that moves slowly."""
    return round(1.3 * math.sqrt(periods))


def mean_of(series: Floats, lags: int, factors: Floats | None = None) -> Estimate:
    """With `factors`, a column each, it is the intercept of a regression on them. Periods with NaN are left out.

    These errors are themselves uncertain, so the p-value is from Student's t with their equivalent degrees of freedom.
    """
    design = np.column_stack([np.ones(len(series)), *([] if factors is None else [factors])])
    is_known = np.isfinite(series) & np.isfinite(design).all(axis=1)
    series, design = series[is_known], design[is_known]
    periods, terms = design.shape
    if periods - terms + 1 < max(LEAST_PERIODS, lags + 2) or np.ptp(series) < 1e-12:
        return Estimate(float(series.mean()) if periods and factors is None else math.nan, periods=periods)
    fit = OLS(series, design).fit(cov_type="HAC", cov_kwds={"maxlags": lags, "use_correction": True})
    squared_weights = 1 + 2 * sum((1 - lag / (lags + 1)) ** 2 for lag in range(1, lags + 1))
    t, freedom = float(fit.tvalues[0]), (periods - terms) / squared_weights
    shrunk = math.sqrt(1 - lags / periods)  # taking out the mean makes the errors too small by about this
    return Estimate(float(fit.params[0]), t, 2 * stats.t.sf(abs(t) * shrunk, freedom), periods, tuple(fit.params[1:]))


def corrected(p_values: Sequence[float], tried: int) -> list[float]:
    """Holm's correction, which holds however alike the columns are. Those tried but not given count as failures."""
    given = np.array(p_values)
    padded = np.append(np.nan_to_num(given, nan=1), np.ones(max(tried - len(given), 0)))
    return list(np.where(np.isnan(given), np.nan, multipletests(padded, method="holm")[1][: len(given)]))
