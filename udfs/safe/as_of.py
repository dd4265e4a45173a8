"""SAFE for one firm at one moment: its neighbourhood's sum of the values published by then, against random ones."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from finlake.udfs.drift.groups import Floats, Ints
from finlake.udfs.firms.cross_section import MICROS_A_DAY

_TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Reported:
    """One variable's values, sorted by `kinds`, `documents` and then from the least to the most preferred."""

    kinds: Ints
    """Values are comparable only within a kind, such as annual figures in dollars."""
    weights: Ints
    """How much a firm counts when a kind is chosen."""
    documents: Ints
    """The document of the firm that the value describes."""
    published: Ints
    period_ends: Ints
    """A day's number, where `published` is in microseconds."""
    values: Floats

    def at(self, moment: int, is_latest: NDArray[np.bool_], max_age_days: int) -> Ints:
        """The row with each firm's latest value, of the kind that most firms have by then."""
        today = moment // MICROS_A_DAY
        is_recent = np.minimum(self.period_ends, self.published // MICROS_A_DAY) >= today - max_age_days
        is_public = (self.published <= moment) & (self.period_ends <= today)
        if not len(rows := np.flatnonzero(is_latest[self.documents] & is_public & is_recent)):
            return rows
        rows = rows[np.diff(self.kinds[rows] * len(is_latest) + self.documents[rows], append=-1) != 0]
        kinds = self.kinds[rows]
        return np.compress(kinds == np.bincount(kinds, self.weights[rows]).argmax(), rows)


def tails(values: Floats, neighbourhood: Ints, permutations: int, seed: int) -> tuple[float, float]:
    """The shares of random neighbourhoods, with the real one, whose sum is at least and at most as high as its sum."""
    sums, own = values[_draws(len(values), len(neighbourhood), permutations, seed)].sum(1), values[neighbourhood].sum()
    slack = _TIE_TOLERANCE * np.abs(values[neighbourhood]).max()
    higher, lower = (1 + int(each.sum()) for each in (sums >= own - slack, sums <= own + slack))
    return higher / (1 + permutations), lower / (1 + permutations)


@lru_cache(maxsize=64)
def _draws(firms: int, size: int, count: int, seed: int) -> Ints:
    """So many sets of `size` different firms, by Floyd's algorithm."""
    random, drawn = np.random.default_rng([seed, firms]), np.empty((count, size), np.int64)
    for place, top in enumerate(range(firms - size, firms)):
        picked = random.integers(top + 1, size=count)
        drawn[:, place] = np.where((drawn[:, :place] == picked[:, None]).any(1), top, picked)
    return drawn
