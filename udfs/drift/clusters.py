"""Clusters the contextual vectors of one word into kinds of use, and finds keywords for each cluster."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints, largest_first, unit_rows
from finlake.udfs.text.words import content_words, plural

_K_RANGE = range(2, 11)


class Clustering(NamedTuple):
    centres: Floats
    """Ordered by the size of the cluster, largest first."""
    labels: Ints
    distances: Floats
    """From each use to its centre."""
    silhouette: float | None


def cluster(vectors: Floats, method: str, count: int | None, seed: int) -> Clustering:
    """Clusters the normalised vectors. Each use is assigned to its nearest centre, as later uses will be."""
    from sklearn.cluster import AffinityPropagation, KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import pairwise_distances, silhouette_score

    units = unit_rows(vectors)
    apart = pairwise_distances(units)
    if method == "affinity":
        # At the default damping of 0.5, near-duplicate sentences keep affinity propagation from converging.
        models = [AffinityPropagation(damping=0.8, max_iter=1000, convergence_iter=30, random_state=seed)]
    else:
        models = [KMeans(k, n_init=3, random_state=seed) for k in ([count] if count else _K_RANGE) if k < len(units)]
    found = []
    for model in models:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct vectors than k
            centres = model.fit(units).cluster_centers_
        labels, _ = nearest(units, centres) if len(centres) else (np.zeros(1, np.int64), None)
        if 1 < np.unique(labels).size < len(units):
            found.append((float(silhouette_score(apart, labels, metric="precomputed")), centres, np.bincount(labels)))
    if not found:
        centre = units.mean(0, keepdims=True)
        return Clustering(centre, *nearest(units, centre), None)
    silhouette, centres, sizes = max(found, key=lambda each: each[0])
    centres = centres[largest_first(sizes)]
    return Clustering(centres, *nearest(units, centres), silhouette)


def nearest(vectors: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each vector's nearest centre, and its distance from that once scaled to length 1."""
    units, centres = unit_rows(vectors.astype(np.float64)), centres.astype(np.float64)
    squares = 1 - 2 * units @ centres.T + (centres * centres).sum(1)
    return squares.argmin(1), np.sqrt(np.maximum(0, squares.min(1)))


def keywords(clusters: Sequence[Sequence[str]], word: str, most: int = 10) -> list[list[str]]:
    """By tf-idf, with each cluster's sentences as one document, and without words that most clusters have.

    In large clusters nearly every word occurs once, so a cluster has a word only if it uses it at least half
    as often as the cluster that uses it most.
    """
    own = {*word.split(), *plural(word).split()}
    counts = [
        Counter(each for text in texts for each, _, _ in content_words(text) if each not in own) for texts in clusters
    ]
    rates = [{each: n / len(texts) for each, n in count.items()} for count, texts in zip(counts, clusters, strict=True)]
    highest: dict[str, float] = {}
    for rate in rates:
        highest |= {each: value for each, value in rate.items() if value > highest.get(each, 0)}
    held = [{each: value for each, value in rate.items() if 2 * value >= highest[each]} for rate in rates]
    spread = Counter(each for rate in held for each in rate)
    weights = {each: math.log(1 + len(rates) / n) for each, n in spread.items() if n <= max(1, len(rates) / 2)}
    return [sorted(rate.keys() & weights, key=lambda each: (-rate[each] * weights[each], each))[:most] for rate in held]
