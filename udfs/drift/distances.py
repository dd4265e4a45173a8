"""How far apart the groups of a word's vectors lie, and whether chance could put them so."""

from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Groups, sums_by, unit_rows

_COMPONENTS = 64
"""The test looks along this many principal components, which makes a shuffle fifty times cheaper."""
_HALF_TRUSTED_USES = 20
_TIE = 1 - 1e-9


class Distances(NamedTuple):
    """For each group."""

    variation: Floats
    """The cosine distance from its mean vector to that of all uses."""
    apd: Floats
    """The average cosine distance from one of its uses to one of another group, each group counting equally."""
    shift: Floats
    """What is left of `apd` without the distance between uses of one group. It is 0 on average if nothing differs."""
    departure: Floats
    """Its own part of `shift`, of which the rest is the other groups' doing, shrunk where it has few uses."""


def distances(groups: Groups, vectors: Floats) -> Distances:
    """The mean of many cosines is the product of two means, so no pair of uses is ever formed."""
    plain, sizes, others = groups.sums(vectors), groups.uses, len(groups.names) - 1
    means = groups.sums(unit_rows(vectors)) / sizes[:, None]
    own = (means * means).sum(1)
    apd = 1 - (means @ means.sum(0) - own) / others
    within = (1 - own) * sizes / (sizes - 1)
    shift = apd - (within + (within.sum() - within) / others) / 2
    departure = (shift - shift.mean() / 2) * sizes / (sizes + _HALF_TRUSTED_USES)
    return Distances(1 - unit_rows(plain) @ unit_rows(plain.sum(0)), apd, shift, departure)


def components(vectors: Floats) -> Floats:
    """They are found without the groups, so a test on them stays exact."""
    from sklearn.utils.extmath import randomized_svd

    units = unit_rows(vectors)
    left, sizes, _ = randomized_svd(units - units.mean(0), min(_COMPONENTS, *units.shape), n_iter=2, random_state=0)
    found: Floats = left * sizes
    return found


def p_value(groups: Groups, rows: Floats, permutations: int, random: np.random.Generator) -> float | None:
    """The share of shuffles, the true groups counted as one, whose sum of squares between groups is as large.

    Each document counts once, by its mean: the sample takes more uses from each document of a small group.
    """
    if not groups.can_be_shuffled:
        return None
    means = groups.document_sums(rows) / groups.document_sums(np.ones((len(rows), 1)))
    means -= means.mean(0)

    def between(sums: Floats) -> Floats:
        squares: Floats = ((sums * sums).sum(-1) / groups.documents).sum(-1)
        return squares

    observed = between(sums_by(groups.of_document, means))
    shuffled = np.concatenate([between(each) for each in groups.shuffled_sums(means, permutations, random)])
    return float(1 + (shuffled >= observed * _TIE - 1e-12).sum()) / (1 + permutations)
