"""Topics, senses and industries keep their numbers from one year to the next, where they can be matched."""

from collections.abc import Sequence

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints


def continued(likeness: Floats, earlier: Sequence[int], highest: int, least: float) -> list[int]:
    """Number this year's clusters, which are the rows of `likeness`. Its columns are those numbered `earlier`.

    Clusters are paired one to one, so that the likeness above `least` is greatest. A cluster without a partner gets a
    number above the `highest` that has been used, so no number changes its meaning in a run of years.
    """
    from scipy.optimize import linear_sum_assignment

    pairs = zip(*linear_sum_assignment((likeness - least).clip(0), maximize=True), strict=True)
    kept = {int(row): earlier[column] for row, column in pairs if likeness[row, column] > least}
    unused = iter(range(highest + 1, highest + 1 + len(likeness)))
    return [kept[row] if row in kept else next(unused) for row in range(len(likeness))]


def overlaps(labels: Ints, earlier: Ints, count: int) -> Floats:
    """Jaccard's index between each cluster and each of `count` earlier ones. A new member was in the cluster -1."""
    common, is_in_both = np.zeros((labels.max() + 1, count)), earlier >= 0
    np.add.at(common, (labels[is_in_both], earlier[is_in_both]), 1)
    found: Floats = common / (common.sum(0) + common.sum(1, keepdims=True) - common).clip(1)
    return found
