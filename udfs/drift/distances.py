"""How far apart the groups of a word's vectors lie, and whether chance could put them so."""

from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Groups, Ints, sums_by, unit_rows

_COMPONENTS = 64
"""The test looks along this many principal components, which makes a shuffle fifty times cheaper."""
_HALF_TRUSTED_USES = 20
_TIE, _LEAST_VARIANCE, _NO_DIFFERENCE = 1e-6, 1e-3, 1e-10


class Distances(NamedTuple):
    """Each field has a value a group."""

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
    """The uses along their principal components. These ignore the groups, so a test on them stays exact."""
    from sklearn.utils.extmath import randomized_svd

    units = unit_rows(vectors)
    left, sizes, _ = randomized_svd(units - units.mean(0), min(_COMPONENTS, *units.shape), n_iter=2, random_state=0)
    found: Floats = left * sizes
    return found


def p_value(groups: Groups, rows: Floats, permutations: int, random: np.random.Generator) -> float | None:
    """The share of shuffles, the true groups counted as one, that lie as far apart. A document counts by its mean."""
    if not groups.can_be_shuffled:
        return None
    means = groups.document_sums(rows) / groups.document_sums(np.ones((len(rows), 1)))
    means -= means.mean(0)
    squares = (means * means).sum(1)
    if squares.max() < _NO_DIFFERENCE:
        return 1.0
    terms = np.column_stack([means / np.sqrt(squares.mean()), squares / squares.mean()])
    observed = _excess(sums_by(groups.of_document, terms), groups.documents)
    shuffled = groups.shuffled_sums(terms, permutations, random)
    as_far = sum((_excess(each, groups.documents) >= observed - _TIE).sum() for each in shuffled)
    return float(1 + as_far) / (1 + permutations)


def _excess(sums: Floats, sizes: Ints) -> Floats:
    """The sum of squares between groups, less what each group's own variance would give, over its deviation.

    The means of long documents vary less than those of short ones, so a pooled variance would find drift wherever
    groups differ in length. `sums` has, for each group, the sum of its centred rows, and last that of their squares.
    They are scaled to an overall variance of 1, which a group of one document is taken to have.
    """
    between, shares, freedom = (sums[..., :-1] ** 2).sum(-1) / sizes, sizes / sizes.sum(), np.maximum(1, sizes - 1)
    variances = np.where(sizes > 1, np.maximum(_LEAST_VARIANCE, (sums[..., -1] - between) / freedom), 1)
    own, pooled = (1 - shares) * variances, shares * variances
    deviation = np.sqrt((own**2 * sizes / freedom).sum(-1) + pooled.sum(-1) ** 2 - (pooled**2).sum(-1))
    excess: Floats = (between - own).sum(-1) / deviation
    return excess
