"""Jensen-Shannon divergence, in bits, between the ways that groups divide their uses among clusters."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from finlake.udfs.drift.groups import Floats, Groups, Ints


class Divergence(NamedTuple):
    jsd: float
    jsd_corrected: float | None
    shares: Floats
    """A row a group, and a column a cluster."""
    from_mean: Floats
    """For each group."""


def jsd(shares: Floats) -> Floats:
    """The entropy of the groups' mean less the mean of their entropies. The last axes are groups and clusters."""
    divergence: Floats = np.maximum(0, _entropy(shares.mean(-2)) - _entropy(shares).mean(-1))
    return divergence


def divergence(groups: Groups, clusters: Ints, permutations: int, random: np.random.Generator) -> Divergence:
    """`clusters` has one for each use, from 0. Chance alone gives small groups and many clusters a high JSD."""
    members = np.eye(clusters.max() + 1)[clusters]
    shares, corrected = _shares(groups.sums(members)), None
    if permutations and groups.can_be_shuffled:
        shuffled = groups.shuffled_sums(groups.document_sums(members), permutations, random)
        corrected = float(jsd(shares) - np.concatenate([jsd(_shares(each)) for each in shuffled]).mean())
    with_mean = np.stack([shares, np.broadcast_to(shares.mean(0), shares.shape)], axis=1)
    return Divergence(float(jsd(shares)), corrected, shares, jsd(with_mean))


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(-1, keepdims=True)
    return shares


def _entropy(shares: Floats) -> Floats:
    bits: Floats = entr(shares).sum(-1) / np.log(2)
    return bits
