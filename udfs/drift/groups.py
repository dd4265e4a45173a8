"""Groups a word's uses by one dimension, such as the year, and shuffles documents between the groups."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

_SHUFFLES_AT_ONCE = 50


class Groups:
    """Uses without a group, or in one of fewer than `least`, are left out."""

    def __init__(self, labels: Sequence[str | None], doc_ids: Sequence[str], least: int) -> None:
        self.names = sorted(name for name, size in Counter(labels).items() if name is not None and size >= least)
        numbers = {name: number for number, name in enumerate(self.names)}
        of_use = np.array([-1 if label is None else numbers.get(label, -1) for label in labels], np.int64)
        self.kept = np.flatnonzero(of_use >= 0)
        self.of_use = of_use[self.kept]
        _, first, self._document = np.unique(np.array(doc_ids)[self.kept], return_index=True, return_inverse=True)
        self.of_document = self.of_use[first]
        self.uses, self.documents = np.bincount(self.of_use), np.bincount(self.of_document)

    def sums(self, rows: Floats) -> Floats:
        """Sums a matrix with one row per use into one row per group."""
        return sums_by(self.of_use, rows[self.kept])

    def document_sums(self, rows: Floats) -> Floats:
        return sums_by(self._document, rows[self.kept])

    def shuffled_sums(self, by_document: Floats, count: int, random: np.random.Generator) -> Iterator[Floats]:
        """Yields the groups' sums after shuffling whole documents, in batches shaped (shuffles, groups, columns)."""
        for done in range(0, count, _SHUFFLES_AT_ONCE):
            size = min(_SHUFFLES_AT_ONCE, count - done)
            shuffled = random.permuted(np.tile(self.of_document, (size, 1)), axis=1)
            sums = sums_by(shuffled + len(self.names) * np.arange(size)[:, None], by_document)
            yield sums.reshape(size, len(self.names), -1)

    @property
    def can_be_shuffled(self) -> bool:
        """False if each group has one document, because a shuffle then only renames the groups."""
        return len(self.of_document) > len(self.names)


def dimensions_of(labels: Sequence[Mapping[str, str]], doc_ids: Sequence[str], least: int) -> dict[str, Groups]:
    """Each dimension that has two groups or more."""
    names = sorted({name for each in labels for name in each})
    found = {name: Groups([each.get(name) for each in labels], doc_ids, least) for name in names}
    return {name: groups for name, groups in found.items() if len(groups.names) > 1}


def sums_by(numbers: Ints, rows: Floats) -> Floats:
    """Sums the `rows` that have the same entry in `numbers`. `numbers` may be 2-D, to sum several groupings at once."""
    from scipy.sparse import csr_array  # slow to import, and every command that plans loads this module

    columns = np.broadcast_to(np.arange(len(rows)), numbers.shape).ravel()
    sums: Floats = csr_array((np.ones(numbers.size), (numbers.ravel(), columns))) @ rows
    return sums


def largest_first(sizes: Ints) -> Ints:
    """The numbers of the clusters that have members. k-means numbers them at random, and may leave some empty."""
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]


def generator(seed: int, *names: str) -> np.random.Generator:
    """A random generator that depends only on the seed and the names, and not on what else the run computes."""
    return np.random.default_rng([seed, *"\0".join(names).encode()])


def unit_rows(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
