"""Tests whether a variable's high or low values concentrate in a graph's neighbourhoods, by shuffling the values.

The real values form one column and each shuffle another. A node's neighbourhood sum is ranked among all columns, so
every shuffle gets a total score by the same rule as the real values, and the test of the total is exact. Tied sums
count fully in both tails.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints

_BLOCK_CELLS, _STRIP_WIDTH = 1 << 16, 64
"""Small enough for the processor's cache."""
_MANTISSA_BITS = 53
_DENSE_SHARE = 0.08
"""When more than this share of all possible edges exists, a dense matrix product is faster."""


@dataclass(frozen=True)
class Enrichment:
    p_high: Floats
    """For each node, the share of columns, including the real one, whose sum is at least the real sum."""
    p_low: Floats
    totals: Floats
    """The total score of the real values, followed by that of each shuffle."""

    @property
    def scores(self) -> Floats:
        return score(self.p_high, self.p_low)

    @property
    def baseline(self) -> float:
        return float(self.totals[1:].mean())

    @property
    def p_value(self) -> float:
        return float(np.mean(self.totals >= self.totals[0] - 1e-6))


def score(p_high: Floats, p_low: Floats) -> Floats:
    """Minus log10 of the two-sided p-value."""
    scores: Floats = np.log10(1 / np.minimum(1, 2 * np.minimum(p_high, p_low)))
    return scores


@lru_cache(maxsize=1)
def shuffles(nodes: int, count: int, seed: int) -> Ints:
    """Returns one permutation of the nodes per column, starting with the identity. All variables share them."""
    orders = np.tile(np.arange(nodes), (count + 1, 1))
    np.random.default_rng(seed).permuted(orders[1:], axis=1, out=orders[1:])
    return np.ascontiguousarray(orders.T)


def enrichment(neighbours: Any, values: Floats, permutations: int, seed: int) -> Enrichment:
    nodes, columns, bits = len(values), permutations + 1, permutations.bit_length()
    whole = _as_integers(values, _MANTISSA_BITS - bits - int(np.diff(neighbours.indptr).max()).bit_length())
    sums = _sums(neighbours, whole, shuffles(nodes, permutations, seed))
    places, size = np.arange(columns), max(1, _BLOCK_CELLS // columns)
    by_tail = score(np.arange(1, columns + 1) / columns, np.ones(1))
    untied = np.tile(np.maximum(by_tail, by_tail[::-1]), size)
    at_least, at_most, totals = np.empty(nodes), np.empty(nodes), np.zeros(columns)
    for first in range(0, nodes, size):
        rows = slice(first, first + size)
        # The sums' lowest bits are zero, so they can carry the column number. A plain sort then replaces the far slower
        # argsort. Non-negative floats sort in the same order as integers with the same bits.
        keys = sums[rows].view(np.int64)
        keys |= places
        keys.sort(axis=1)
        column = keys.ravel() & ((1 << bits) - 1)
        real = np.flatnonzero(column == 0)
        at_least[rows], at_most[rows] = columns - real % columns, real % columns + 1
        totals += np.bincount(column, untied[: len(column)], columns)
        keys >>= bits
        if len(tied := np.flatnonzero(keys.ravel()[1:] == keys.ravel()[:-1])):
            cells, below, lengths = _runs(tied[tied % columns != permutations], columns)
            with_ties = np.maximum(by_tail[below + lengths - 1], by_tail[columns - below - 1])
            totals += np.bincount(column[cells], with_ties - untied[cells], columns)
            is_real = column[cells] == 0  # it sorts first among its ties, so `at_least` is already right
            at_most[first + cells[is_real] // columns] = (below + lengths)[is_real]
    return Enrichment(at_least / columns, at_most / columns, np.round(totals, 9))


def _sums(neighbours: Any, values: Floats, orders: Ints) -> Floats:
    sums = np.empty(orders.shape)
    if neighbours.nnz > _DENSE_SHARE * len(values) ** 2:
        shuffled = values.take(orders)
        for first in range(0, len(values), _STRIP_WIDTH):
            sums[first : first + _STRIP_WIDTH] = neighbours[first : first + _STRIP_WIDTH].toarray() @ shuffled
    else:
        for first in range(0, orders.shape[1], _STRIP_WIDTH):
            sums[:, first : first + _STRIP_WIDTH] = neighbours @ values.take(orders[:, first : first + _STRIP_WIDTH])
    return sums


def _as_integers(values: Floats, bits: int) -> Floats:
    """Shifts and scales the values to whole numbers, so that sums are exact and 0.1 + 0.3 ties with 0.2 + 0.2."""
    shifted = values.astype(np.float64) - values.min()
    whole: Floats = np.rint(shifted / 10 ** np.ceil(np.log10((shifted.max() or 1) / 2**bits)))
    return whole


def _runs(tied: Ints, columns: int) -> tuple[Ints, Ints, Ints]:
    """For each cell in a run of ties: its index, the number of smaller cells in its row, and the run's length."""
    starts = np.flatnonzero(np.diff(tied, prepend=-2) > 1)
    lengths = np.diff(starts, append=len(tied)) + 1
    cells = np.arange(lengths.sum()) + np.repeat(tied[starts] - (np.cumsum(lengths) - lengths), lengths)
    return cells, np.repeat(tied[starts] % columns, lengths), np.repeat(lengths, lengths)
