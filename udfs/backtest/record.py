"""One column's results, date by date."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from finlake.udfs.backtest.cross_section import (
    FIFTHS,
    fifths_of,
    less_industry,
    rank_correlation,
    rank_in_industry,
    turnover,
)
from finlake.udfs.drift.groups import Ints
from finlake.udfs.volatility.realised import Floats


class Date(NamedTuple):
    """The firms of one of a panel's dates, a row each."""

    number: int
    firms: Ints
    returns: Floats
    """A column for each horizon."""
    volatilities: Floats
    """The one that followed, and then those before."""
    industries: Ints | None
    """If firms are compared within industries. -1 where it is unknown."""


class Record:
    """Each series has NaN on the dates that had too few firms, or no order among them."""

    def __init__(self, dates: int, horizons: Sequence[int], min_firms: int) -> None:
        self.min_firms, self.firms = min_firms, np.zeros(dates, np.int64)
        self.ics = {horizon: np.full(dates, np.nan) for horizon in horizons}
        self.coverage, self.turnovers, self.volatility_ics = np.full((3, dates), np.nan)
        self.fifths = np.full((dates, FIFTHS), np.nan)
        self._last: tuple[int, Ints, Floats] | None = None

    @property
    def spreads(self) -> Floats:
        return np.asarray(self.fifths[:, -1] - self.fifths[:, 0])

    def mean(self, series: Any) -> float:
        """Over the dates that were judged."""
        known = series[np.isfinite(self.ics[1]) & np.isfinite(series)]
        return float(known.mean()) if len(known) else np.nan

    def add(self, date: Date, values: Floats) -> None:
        for horizon, returns in zip(self.ics, date.returns.T, strict=True):
            rows, industries = _comparable(values, returns[:, None], date.industries)
            if len(rows) >= self.min_firms:
                self.ics[horizon][date.number] = rank_correlation(values[rows], returns[rows], industries)
            if horizon == 1:
                self.firms[date.number], self.coverage[date.number] = len(rows), len(rows) / len(values)
                if np.isfinite(self.ics[1][date.number]):
                    self._add_fifths(date.number, date.firms[rows], values[rows], returns[rows], industries)
        rows, industries = _comparable(values, date.volatilities, date.industries)
        if len(rows) >= self.min_firms + date.volatilities.shape[1] - 1:
            self.volatility_ics[date.number] = rank_correlation(values[rows], date.volatilities[rows], industries)

    def _add_fifths(self, number: int, firms: Ints, values: Floats, returns: Floats, industries: Ints | None) -> None:
        if industries is not None:
            values, returns = rank_in_industry(values, industries), less_industry(returns, industries)
        shares = fifths_of(values)
        self.fifths[number] = returns @ shares / shares.sum(axis=0)
        if self._last and self._last[0] == number - 1:
            self.turnovers[number] = turnover(firms, shares, *self._last[1:])
        self._last = number, firms, shares


def _comparable(values: Floats, outcomes: Floats, industries: Ints | None) -> tuple[Ints, Ints | None]:
    """The firms that have a value and all outcomes, and their industries. Within those, a firm also needs a peer."""
    rows = np.flatnonzero(np.isfinite(values) & np.isfinite(outcomes).all(axis=1))
    if industries is None:
        return rows, None
    rows = rows[industries[rows] >= 0]
    rows = rows[np.bincount(industries[rows])[industries[rows]] > 1]
    return rows, industries[rows]
