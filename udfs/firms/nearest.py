"""Nearest neighbours by cosine, a block of rows at a time: no matrix of all pairs is ever held."""

from collections.abc import Iterator

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints

_BLOCK_CELLS = 1 << 23


def units(vectors: Floats) -> Floats:
    """Scales each vector to length 1. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)
    return scaled


def cosine_blocks(vectors: Floats) -> Iterator[tuple[Ints, Floats]]:
    """Yields blocks of row numbers with their cosines to every row. A row's cosine to itself is set to -inf."""
    scaled, size = units(vectors), max(1, _BLOCK_CELLS // len(vectors))
    for first in range(0, len(vectors), size):
        block = scaled[first : first + size] @ scaled.T
        rows = np.arange(first, first + len(block))
        block[rows - first, rows] = -np.inf
        yield rows, block


def nearest(vectors: Floats, count: int) -> tuple[Ints, Floats]:
    """For each row, the `count` closest others, the closest first, and their cosines. A tie goes to the earlier row."""
    count = min(count, len(vectors) - 1)
    numbers, cosines = np.empty((len(vectors), count), np.int64), np.empty((len(vectors), count), np.float32)
    for rows, block in cosine_blocks(vectors) if count else ():
        least = np.partition(block, -count, axis=1)[:, -count]
        row, column = np.divmod(np.flatnonzero(block >= least[:, None]), len(vectors))
        order = np.lexsort((column, -block[row, column], row))
        best = order[np.searchsorted(row, np.arange(len(block)))[:, None] + np.arange(count)]
        numbers[rows], cosines[rows] = column[best], block[row[best], column[best]]
    return numbers, np.clip(cosines, -1, 1)
