"""Helpers that all training loops share: splitting into batches, taking a step, and keeping the best epoch."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn, optim


def batches(numbers: NDArray[Any], size: int) -> list[NDArray[Any]]:
    """Splits into batches of nearly equal size, at most `size`, so that the last batch is not a tiny remainder."""
    return np.array_split(numbers, math.ceil(len(numbers) / size))


def descend(optimizer: optim.Optimizer, loss: Tensor, clipped: Iterable[Tensor] | None = None) -> None:
    """Takes one training step. The gradient of the `clipped` parameters is first cut to a length of at most 1."""
    optimizer.zero_grad()
    loss.backward()
    if clipped is not None:
        nn.utils.clip_grad_norm_(clipped, 1)
    optimizer.step()


def keep_best_epoch(network: nn.Module, run: Callable[[int], float], epochs: int, patience: int | None = None) -> int:
    """Leaves the network with the weights of the epoch that had the least loss, and gives its number, from 1.

    `run` trains for the epoch of that number, and gives the loss on held-out examples. With `patience`, training
    stops after so many epochs without a gain. Without it a tie goes to the later epoch, which has trained longer.
    """
    least, best, weights = math.inf, 0, {}
    for epoch in range(1, epochs + 1):
        loss = run(epoch)
        if loss < least or (loss == least and patience is None):
            least, best, weights = loss, epoch, copy.deepcopy(network.state_dict())
        if epoch - best == patience:
            break
    network.load_state_dict(weights)
    return best
