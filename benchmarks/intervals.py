"""How often the 95% intervals of `volatility_errors` hold the true mean, on made-up errors whose labels overlap."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
from scipy.special import stdtrit

from benchmarks.measure import report
from finlake.schemas.volatility import HORIZONS
from finlake.udfs.volatility.intervals import overlap_interval

Sample = tuple[list[date], np.ndarray, np.ndarray]


def samples(weeks: int, horizon: int, shared: float, has_seasons: bool, count: int) -> Iterator[Sample]:
    """Weeks' sums of differences with a true mean of 0. `shared` of a difference's variance is the market's shocks.

    With seasons, documents come in six weeks of each quarter, most of them in the middle.
    """
    random, days = np.random.default_rng(0), np.arange(5 * weeks)
    rates = np.resize([1, 4, 8, 8, 3, 1, *[0] * 7] if has_seasons else [2], weeks)[days // 5]
    for _ in range(count):
        market = np.convolve(random.standard_t(5, len(days) + horizon - 1), np.ones(horizon), "valid")
        documents = random.poisson(rates)
        own = random.normal(0, np.sqrt((1 - shared) * documents))
        sums = own + documents * market * np.sqrt(shared * 0.6 / horizon)  # the t has a variance of 1 / 0.6
        counts = documents.reshape(-1, 5).sum(axis=1)
        mondays = [date(2018, 1, 1) + timedelta(weeks=int(each)) for each in np.flatnonzero(counts)]
        yield mondays, sums.reshape(-1, 5).sum(axis=1)[counts > 0], counts[counts > 0]


def coverage(drawn: list[Sample], horizon: int) -> float | None:
    """Among the samples that get an interval. None if fewer than half do."""
    found = [bounds for each in drawn if (bounds := overlap_interval(*each, horizon))]
    return float(np.mean([low <= 0 <= high for low, high in found])) if 2 * len(found) >= len(drawn) else None


def coverage_by_weeks(drawn: list[Sample]) -> float:
    """The same for an interval that takes the weeks to be independent."""
    hits = []
    for _, sums, counts in drawn:
        residuals, weeks = sums - counts * sums.sum() / counts.sum(), len(sums)
        hits.append(abs(sums.sum()) <= stdtrit(weeks - 1, 0.975) * np.sqrt(weeks / (weeks - 1) * (residuals**2).sum()))
    return float(np.mean(hits))


def main() -> bool:
    found = []
    for weeks in (13, 26, 52, 156):
        for has_seasons, shared in ((False, 0.3), (True, 0.3), (True, 0.0)):
            cells = []
            for horizon in HORIZONS:
                drawn = list(samples(weeks, horizon, shared, has_seasons, 2000))
                found.append(covered := coverage(drawn, horizon))
                cells.append(f"{horizon}: {coverage_by_weeks(drawn):.1%} -> {f'{covered:.1%}' if covered else 'NULL'}")
            print(f"{weeks=} {has_seasons=} {shared=}", *cells, sep=" | ")
    return report("lowest coverage", min(each for each in found if each is not None), at_least=0.93)


if __name__ == "__main__":
    raise SystemExit(not main())
