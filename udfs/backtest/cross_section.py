"""How well a column orders the firms of one date. The definitions are those of alphalens."""

import numpy as np
from scipy.stats import rankdata

from finlake.udfs.drift.groups import Ints
from finlake.udfs.volatility.realised import Floats

FIFTHS = 5
_NO_VARIANCE = 1e-9


def rank_correlation(values: Floats, outcomes: Floats, industries: Ints | None = None) -> float:
    """Spearman's, with the first column of `outcomes`. NaN if either is constant.

    It is between what the ranks of any further columns, and the industries, leave unexplained. Ranking again after
    that would bring the industries back, as most firms lie below the mean where values and returns are both skewed.
    """
    ranks = rankdata(np.column_stack([values, outcomes]), axis=0)
    ranks -= ranks.mean(axis=0)
    if industries is not None:
        ranks = np.column_stack([less_industry(each, industries) for each in ranks.T])
    pair, others = ranks[:, :2], ranks[:, 2:]
    if others.size:
        pair = pair - others @ np.linalg.lstsq(others, pair)[0]
    (first, shared), (_, second) = pair.T @ pair
    return float(shared / np.sqrt(first * second)) if min(first, second) > _NO_VARIANCE else np.nan


def fifths_of(values: Floats) -> Floats:
    """For each firm, its share in each fifth, the lowest first. They are cut as by `pandas.qcut`.

    A keyword is often 0 for most firms, so that no such cut exists. Then tied firms share their places equally, which
    is the mean over every way to break the ties.
    """
    edges = np.percentile(values, np.linspace(0, 1, FIFTHS + 1) * 100)
    shares = np.eye(FIFTHS)[edges[1:-1].searchsorted(values)]
    if (np.diff(edges) > 0).all() and shares.any(axis=0).all():
        return shares
    lows, highs = rankdata(values, "min")[:, None] - 1, rankdata(values, "max")[:, None]
    cuts = np.linspace(0, len(values), FIFTHS + 1)
    return np.asarray((np.minimum(highs, cuts[1:]) - np.maximum(lows, cuts[:-1])).clip(0) / (highs - lows))


def turnover(firms: Ints, shares: Floats, earlier_firms: Ints, earlier_shares: Floats) -> float:
    """The part of the top and of the bottom fifth that was not there a period before, averaged over the two."""
    _, now, before = np.intersect1d(firms, earlier_firms, assume_unique=True, return_indices=True)
    stayed = np.minimum(shares[now], earlier_shares[before]).sum(axis=0) / shares.sum(axis=0)
    return float(1 - stayed[[0, -1]].mean())


def less_industry(values: Floats, industries: Ints) -> Floats:
    """Each value less its industry's mean. It is rounded, so that an industry of equal values has exact zeros."""
    means = np.bincount(industries, values) / np.bincount(industries).clip(1)
    return np.asarray(values - means[industries]).round(12)


def rank_in_industry(values: Floats, industries: Ints) -> Floats:
    """Ranks are taken first, or one extreme firm would move its whole industry."""
    return less_industry(rankdata(values) / len(values), industries)
