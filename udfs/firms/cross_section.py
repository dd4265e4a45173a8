"""The cross-section at a moment: each firm's latest document by then, and which of those are nearest to a document."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from finlake.udfs.drift.groups import Floats, Ints

MICROS_A_DAY = 86_400_000_000
_PEER_SHARE = 0.02
"""Hoberg and Phillips make their peer groups as coarse as three-digit SIC codes, which join 2% of all pairs."""
_THRESHOLD_FIRMS = 2000
_BLOCK_ROWS = 128
_DECIMALS = 7
"""A cosine's further digits depend on which other rows were multiplied with it."""


class Timeline:
    """Documents in order of time, each with its firm and the microsecond at which it became public."""

    def __init__(self, firms: list[str], moments: Ints, max_age_days: int) -> None:
        self.firms, self.moments = np.unique(firms, return_inverse=True)[1], moments
        self._ends = (moments // MICROS_A_DAY + max_age_days + 1) * MICROS_A_DAY
        by_firm = np.argsort(self.firms, kind="stable")
        is_followed = self.firms[by_firm[:-1]] == self.firms[by_firm[1:]]
        earlier, later = by_firm[:-1][is_followed], by_firm[1:][is_followed]
        self._ends[earlier] = np.minimum(self._ends[earlier], moments[later])

    def latest_at(self, row: int) -> NDArray[np.bool_]:
        """The documents that are their firms' latest when this one becomes public. It stands for its own firm."""
        moment: Any = self.moments[row]
        is_latest: NDArray[np.bool_] = (self.moments <= moment) & (moment < self._ends)
        is_latest[self.firms == self.firms[row]] = False
        is_latest[row] = True
        return is_latest


def nearest_first(timeline: Timeline, vectors: Floats, rows: Ints) -> Iterator[tuple[int, Ints, Floats]]:
    """For each of the rows, the other firms' latest documents and their cosines. A tie goes to the earlier document."""
    vectors = vectors.astype(np.float64)
    for first in range(0, len(rows), _BLOCK_ROWS):
        block = rows[first : first + _BLOCK_ROWS]
        for row, cosines in zip(block.tolist(), _rounded(vectors[block] @ vectors.T), strict=True):
            others = np.flatnonzero(timeline.latest_at(row))
            others = others[others != row]
            others = others[np.argsort(-cosines[others], kind="stable")]
            yield row, others, cosines[others]


def peer_threshold(vectors: Floats) -> float:
    """The cosine that only the closest 2% of these firms' pairs exceed."""
    if len(vectors) < 2:
        return np.inf
    sample = vectors[:: -(-len(vectors) // _THRESHOLD_FIRMS)].astype(np.float64)
    return float(np.quantile(_rounded(sample @ sample.T)[np.triu_indices(len(sample), 1)], 1 - _PEER_SHARE))


def _rounded(cosines: Floats) -> Floats:
    rounded: Floats = np.round(cosines, _DECIMALS).clip(-1, 1)
    return rounded
