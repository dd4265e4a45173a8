"""Distances between groups of a word's vectors, and a permutation test of whether they exceed chance."""

from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Groups, Ints, sums_by, unit_rows

_COMPONENTS = 64
"""The test looks along this many principal components, which makes a shuffle fifty times cheaper."""
_SHRINKAGE_USES = 20
_TIE_TOLERANCE, _MIN_VARIANCE, _NO_DIFFERENCE = 1e-6, 1e-3, 1e-10


class Distances(NamedTuple):
    """Each field has one value per group."""

    variation: Floats
    """The cosine distance from the group's mean vector to the mean of all uses."""
    apd: Floats
    """The average cosine distance from a use in the group to a use in another group. Groups count equally."""
    shift: Floats
    """`apd` minus the average distance between uses within a group. Its expected value is 0 if no group differs."""
    departure: Floats
    """The part of `shift` that is due to this group and not the others, shrunk towards 0 if the group has few uses."""


def distances(groups: Groups, vectors: Floats) -> Distances:
    """The mean of many cosines is the product of two means, so no pair of uses is ever formed."""
    plain, sizes, others = groups.sums(vectors), groups.uses, len(groups.names) - 1
    means = groups.sums(unit_rows(vectors)) / sizes[:, None]
    own = (means * means).sum(1)
    apd = 1 - (means @ means.sum(0) - own) / others
    within = (1 - own) * sizes / (sizes - 1)
    shift = apd - (within + (within.sum() - within) / others) / 2
    departure = (shift - shift.mean() / 2) * sizes / (sizes + _SHRINKAGE_USES)
    return Distances(1 - unit_rows(plain) @ unit_rows(plain.sum(0)), apd, shift, departure)


def components(vectors: Floats) -> Floats:
    """Projects the uses on their principal components. These ignore the groups, so the permutation test stays exact."""
    from sklearn.utils.extmath import randomized_svd

    units = unit_rows(vectors)
    left, sizes, _ = randomized_svd(units - units.mean(0), min(_COMPONENTS, *units.shape), n_iter=2, random_state=0)
    found: Floats = left * sizes
    return found


def p_value(groups: Groups, rows: Floats, permutations: int, random: np.random.Generator) -> float | None:
    """The share of permutations, including the true grouping, at least as far apart. It compares documents' means."""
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
    as_far = sum((_excess(each, groups.documents) >= observed - _TIE_TOLERANCE).sum() for each in shuffled)
    return float(1 + as_far) / (1 + permutations)


def _excess(sums: Floats, sizes: Ints) -> Floats:
    """The sum of squares between groups, less what each group's own variance would give, over its deviation.

    The means of long documents vary less than those of short ones, so a pooled variance would find drift wherever
    groups differ in length. `sums` has, for each group, the sum of its centred rows, and last that of their squares.
    They are scaled to an overall variance of 1, which a group of one document is taken to have.
    """
    between, shares, freedom = (sums[..., :-1] ** 2).sum(-1) / sizes, sizes / sizes.sum(), np.maximum(1, sizes - 1)
    variances = np.where(sizes > 1, np.maximum(_MIN_VARIANCE, (sums[..., -1] - between) / freedom), 1)
    own, pooled = (1 - shares) * variances, shares * variances
    deviation = np.sqrt((own**2 * sizes / freedom).sum(-1) + pooled.sum(-1) ** 2 - (pooled**2).sum(-1))
    excess: Floats = (between - own).sum(-1) / deviation
    return excess
