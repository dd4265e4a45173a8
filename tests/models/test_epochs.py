import math

import pytest
from torch import nn

from finlake.models.epochs import keep_best_epoch


@pytest.mark.parametrize(
    ("losses", "patience", "best", "last"),
    [
        ([3, 1, 1, 2], None, 3, 4),
        ([3, 1, 1, 2, 0], 2, 2, 4),
        ([3, 4, 2, 4, 1], 2, 5, 5),
        ([math.nan, 2, math.nan], None, 2, 3),
    ],
)
def test_the_network_ends_with_the_weights_of_its_best_epoch(losses, patience, best, last):
    network, seen = nn.Linear(1, 1), []

    def run(epoch):
        nn.init.constant_(network.weight, epoch)
        seen.append(epoch)
        return losses[epoch - 1]

    assert keep_best_epoch(network, run, len(losses), patience) == network.weight.item() == best
    assert seen[-1] == last
