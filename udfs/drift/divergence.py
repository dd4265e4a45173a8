"""Jensen-Shannon divergence, in bits, between the ways that groups divide their uses among clusters."""

from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Groups, Ints, sums_by


class Divergence(NamedTuple):
    jsd: float
    jsd_corrected: float | None
    shares: Floats
    """One row per group and one column per cluster."""
    from_mean: Floats
    """For each group, the divergence between its shares and the groups' mean shares."""


def jsd(shares: Floats) -> Floats:
    """The entropy of the groups' mean less the mean of their entropies. The last axes are groups and clusters."""
    divergence: Floats = np.maximum(0, _entropy(shares.mean(-2)) - _entropy(shares).mean(-1))
    return divergence


def divergence(groups: Groups, clusters: Ints, permutations: int, random: np.random.Generator) -> Divergence:
    """`clusters` holds each use's cluster, from 0. The corrected JSD subtracts what chance alone would give."""
    members = np.eye(clusters.max() + 1)[clusters]
    shares, corrected = _shares(groups.sums(members)), None
    if permutations and groups.can_be_shuffled:
        corrected = float(jsd(shares)) - _by_chance(groups, groups.document_sums(members), permutations, random)
    with_mean = np.stack([shares, np.broadcast_to(shares.mean(0), shares.shape)], axis=1)
    return Divergence(float(jsd(shares)), corrected, shares, jsd(with_mean))


def _by_chance(groups: Groups, counts: Floats, permutations: int, random: np.random.Generator) -> float:
    """The mean JSD of shuffled documents, scaled to the true groups.

    A shuffle moves long and short documents, and so changes how much a group's shares vary by chance. JSD is about
    proportional to that variance.
    """
    expected = counts.sum(1, keepdims=True) * _shares(counts.sum(0))
    terms = np.column_stack([counts, ((counts - expected) ** 2).sum(1)])

    def variance(sums: Floats) -> float:
        return float((sums[..., -1] / sums[..., :-1].sum(-1) ** 2).sum())

    shuffled = groups.shuffled_sums(terms, permutations, random)
    jsds, variances = np.sum([(jsd(_shares(each[..., :-1])).sum(), variance(each)) for each in shuffled], axis=0)
    return float(jsds / variances * variance(sums_by(groups.of_document, terms))) if variances else 0.0


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(-1, keepdims=True)
    return shares


def _entropy(shares: Floats) -> Floats:
    from scipy.special import entr  # slow to import, and every command that plans loads this module

    bits: Floats = entr(shares).sum(-1) / np.log(2)
    return bits
