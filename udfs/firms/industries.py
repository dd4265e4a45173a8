"""Industries as clusters of firms' vectors, and the test of how much they say about a variable."""

import warnings
from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints, largest_first, sums_by

_MAX_FITTED_VECTORS = 50_000
_SHUFFLES = 200


class Informativeness(NamedTuple):
    industries: int
    across_std: float
    shuffled_std: float
    adjusted_r2: float | None


def centres_of(vectors: Floats, count: int, seed: int) -> Floats:
    """Returns k-means centres, largest cluster first. With few distinct vectors there are fewer than `count`."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if len(vectors) > _MAX_FITTED_VECTORS:
        vectors = np.random.default_rng(seed).choice(vectors, _MAX_FITTED_VECTORS, replace=False)
    count = min(count, len(vectors))
    starts = int(np.clip(2_000_000 // (count * len(vectors)), 1, 10))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = KMeans(count, n_init=starts, random_state=seed).fit(vectors)
    centres: Floats = model.cluster_centers_[largest_first(np.bincount(model.labels_))]
    return centres


def assigned(vectors: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each vector's nearest centre, and its distance from that."""
    from sklearn.metrics import pairwise_distances_argmin_min

    labels, distances = pairwise_distances_argmin_min(vectors, centres.astype(vectors.dtype))
    return labels, distances


def means_of(vectors: Floats, labels: Ints) -> Floats:
    """Returns the mean vector of each label. Labels count from 0, and every label must occur."""
    means: Floats = sums_by(labels, vectors) / np.bincount(labels)[:, None]
    return means


def informativeness(values: Floats, industries: Ints, seed: int) -> Informativeness | None:
    """Hoberg and Phillips's variation across industries. None for a single industry.

    Industries of one firm inflate it even if they mean nothing, so it is also computed for shuffled values.
    """
    _, labels, sizes = np.unique(industries, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    random, means = np.random.default_rng(seed), np.bincount(labels, values) / sizes
    shuffled = [(np.bincount(labels, random.permutation(values)) / sizes).std(ddof=1) for _ in range(_SHUFFLES)]
    freedom, adjusted = len(values) - len(sizes), None
    if freedom and np.ptp(values):
        adjusted = float(1 - ((values - means[labels]) ** 2).sum() / freedom / values.var(ddof=1))
    return Informativeness(len(sizes), float(means.std(ddof=1)), float(np.mean(shuffled)), adjusted)
