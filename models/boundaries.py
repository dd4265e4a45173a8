"""Training and applying the networks that find sentences and list items. They are small, and stay on the CPU."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from finlake.models.boundary_networks import Attention, Tagger
from finlake.models.epochs import descend, keep_best_epoch
from finlake.schemas.boundaries import TAGS

Array = NDArray[Any]
Sampler = Callable[[np.random.Generator], tuple[Array, Array]]
"""A function that draws one epoch's training examples: rows of token features, and their tags or classes."""

_FILE = "boundaries.npz"
_BATCH_TOKENS, _MIN_EPOCH_STEPS, _LEARNING_RATE = 2048, 40, 6e-3


def _networks(method: str) -> nn.ModuleDict:
    if method == "tagger":
        return nn.ModuleDict({"tags": Tagger()})
    return nn.ModuleDict({"tags": Attention(TAGS), "segments": Attention(3)})


class Networks:
    def __init__(self, method: str, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self.method, self._modules, self._seed = method, _networks(method).eval(), seed

    @torch.no_grad()
    def apply(self, name: str, cues: Array) -> Array:
        """Runs the network `tags` or `segments`. A `Tagger` gives tags, and an `Attention` logits."""
        size = max(1, 8 * _BATCH_TOKENS // cues.shape[1])
        return torch.cat([self._modules[name](each) for each in torch.from_numpy(cues).split(size)]).numpy()

    def train(self, name: str, sampler: Sampler, epochs: int, judge: Callable[[], float]) -> int:
        """Keeps the weights of the epoch that `judge` scores highest, and returns that epoch's number."""
        random, network = np.random.default_rng(self._seed), self._modules[name]
        optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)

        def run(epoch: int) -> float:
            network.train()
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 + epochs - epoch) / epochs
            for cues, targets in _batches(sampler, random):
                loss = network.loss(torch.from_numpy(cues), torch.from_numpy(targets))  # type: ignore[operator]
                descend(optimizer, loss, network.parameters())
            network.eval()
            return -judge()

        return keep_best_epoch(network, run, epochs)

    def save(self, folder: Path) -> None:
        weights = {name: each.numpy() for name, each in self._modules.state_dict().items()}
        np.savez_compressed(folder / _FILE, method=self.method, **weights)

    @staticmethod
    @lru_cache(maxsize=1)
    def load(folder: Path) -> "Networks":
        with np.load(folder / _FILE) as saved:
            weights = dict(saved)
        networks = Networks(str(weights.pop("method")))
        networks._modules.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})
        return networks


def _batches(sampler: Sampler, random: np.random.Generator) -> Iterator[Sequence[Array]]:
    """Yields one epoch's batches. A small training set is repeated until there are `_MIN_EPOCH_STEPS` batches."""
    steps = 0
    while steps < _MIN_EPOCH_STEPS:
        cues, targets = sampler(random)
        for batch in np.array_split(random.permutation(len(cues)), math.ceil(cues[..., 0].size / _BATCH_TOKENS)):
            steps += 1
            yield cues[batch], targets[batch]
