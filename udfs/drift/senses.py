"""A word's senses as one vintage knows them, and how far later uses depart from those."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from finlake.udfs.drift.clusters import nearest
from finlake.udfs.drift.divergence import jsd
from finlake.udfs.drift.groups import Floats, Ints, sums_by, unit_rows

UNUSUAL = 0
"""Stands for the sense of a use that is far from every cluster. A new sense has no cluster of its own yet."""
_USUAL_SHARE = 0.9
_SAMPLES = 200


class Senses(NamedTuple):
    centres: Floats
    labels: Ints
    is_unusual: NDArray[np.bool_]
    radius: float


def senses_of(vectors: Floats, clusters: Ints, documents: Ints) -> Senses:
    """The clusters' means, and the radius within which nine tenths of the uses lie.

    Later uses took no part in the fit. To be comparable with them, each of these uses is judged by the means that the
    other documents give. So there must be two documents.
    """
    units = unit_rows(vectors.astype(np.float64))
    sums, sizes = sums_by(clusters, units), np.bincount(clusters)
    labels, distances = np.empty_like(clusters), np.empty(len(units))
    for own in (documents == each for each in np.unique(documents)):
        members = np.eye(len(sizes))[clusters[own]]
        left = np.flatnonzero(others := sizes - members.sum(0))
        places, distances[own] = nearest(units[own], (sums - members.T @ units[own])[left] / others[left, None])
        labels[own] = left[places]
    radius = round(float(np.quantile(distances, _USUAL_SHARE)), 6) + 1e-5  # so that a repeated sentence is within it
    return Senses(sums / sizes[:, None], labels, distances > radius, radius)


def departure(own: Ints, before: Ints) -> tuple[float, float]:
    """The divergence between two lists of senses, and the same less what so few uses would give by chance."""
    _, numbers = np.unique(np.concatenate([own, before]), return_inverse=True)
    now, usual = (np.bincount(each, minlength=numbers.max() + 1) / len(each) for each in np.split(numbers, [len(own)]))
    drawn = np.random.default_rng(0).multinomial(len(own), usual, _SAMPLES) / len(own)
    found = jsd(np.stack([np.vstack([now, drawn]), np.tile(usual, (1 + _SAMPLES, 1))], axis=1))
    return float(found[0]), float(found[0] - found[1:].mean())
