"""The classifier of risk sentences of Masson and Montariol (2020): an LSTM over the sentence vectors of a passage.

It reads both ways, where the paper's reads forwards, so that a passage's first sentence has context too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from finlake.models.epochs import batches, descend, keep_best_epoch
from finlake.models.tokens import Floats

_HIDDEN_SIZE = 128
_DROPOUT = 0.5
_COMMITTEE_SIZE = 15
_BATCH_SIZE = 64
_MAX_EPOCHS, _EARLY_STOP_EPOCHS = 150, 5
_FILE = "classifier.npz"


@dataclass(frozen=True)
class Passage:
    vectors: Floats
    """One row per sentence."""
    targets: Floats
    weights: Floats
    """0 for a sentence that is only context."""


class _Network(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm, self.head = nn.LSTM(width, _HIDDEN_SIZE, bidirectional=True), nn.Linear(2 * _HIDDEN_SIZE, 1)

    def states(self, passages: Sequence[Floats]) -> Tensor:
        """Returns one row per sentence, with the passages concatenated."""
        inputs = [torch.tensor(each, dtype=torch.float32) for each in passages]
        inputs = [nn.functional.layer_norm(each, each.shape[1:]) for each in inputs]
        states, lengths = pad_packed_sequence(self.lstm(pack_sequence(inputs, enforce_sorted=False))[0], True)
        return states[torch.arange(states.shape[1]) < lengths[:, None]]

    def logits(self, passages: Sequence[Floats]) -> Tensor:
        logits: Tensor = self.head(nn.functional.dropout(self.states(passages), _DROPOUT, self.training))[:, 0]
        return logits

    def loss(self, passages: Sequence[Passage]) -> Tensor:
        targets, weights = _joined(passages, "targets"), _joined(passages, "weights")
        logits = self.logits([each.vectors for each in passages])
        return nn.functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum") / weights.sum()


def train(passages: Sequence[Passage], held_out: Sequence[Passage], seed: int, folder: Path) -> dict[str, Any]:
    """Saves the weights of the epoch with the least loss on the held-out passages, and gives its scores on them."""
    torch.manual_seed(seed)
    random, network = np.random.default_rng(seed), _Network(passages[0].vectors.shape[1])
    optimizer = torch.optim.AdamW(network.parameters(), 1e-3, weight_decay=0.01)

    def run(epoch: int) -> float:
        network.train()
        for batch in batches(random.permutation(len(passages)), _BATCH_SIZE):
            descend(optimizer, network.loss([passages[number] for number in batch]))
        with torch.no_grad():
            return float(network.eval().loss(held_out))

    best = keep_best_epoch(network, run, _MAX_EPOCHS, _EARLY_STOP_EPOCHS)
    np.savez(folder / _FILE, **{name: each.numpy() for name, each in network.state_dict().items()})
    with torch.no_grad():
        is_labelled = _joined(held_out, "weights") > 0
        predicted = network.logits([each.vectors for each in held_out])[is_labelled] > 0
    truth = _joined(held_out, "targets")[is_labelled] > 0
    either = int(predicted.sum() + truth.sum())
    f1 = 2 * int((predicted & truth).sum()) / either if either else None
    return {"epochs": best, "held_out_accuracy": float((predicted == truth).float().mean()), "held_out_f1": f1}


@torch.no_grad()
def probabilities(folder: Path, passages: Sequence[Floats]) -> Floats:
    """Returns the probability that each sentence describes a risk, with the passages concatenated."""
    return _load(folder).logits(passages).sigmoid().numpy()


@torch.no_grad()
def votes(folder: Path, passage: Floats, seed: int) -> Floats:
    """For each sentence, the share of committee members that classify it as a risk. Each member is a dropout mask."""
    network, generator = _load(folder), torch.Generator().manual_seed(seed)
    masks = (torch.rand((_COMMITTEE_SIZE, 1, 2 * _HIDDEN_SIZE), generator=generator) >= _DROPOUT) / (1 - _DROPOUT)
    shares: Floats = (network.head(network.states([passage]) * masks)[..., 0] > 0).double().mean(0).numpy()
    return shares


def _joined(passages: Sequence[Passage], name: str) -> Tensor:
    return torch.tensor(np.concatenate([getattr(each, name) for each in passages]), dtype=torch.float32)


@lru_cache(maxsize=1)
def _load(folder: Path) -> _Network:
    with np.load(folder / _FILE) as saved:
        weights = {name: torch.from_numpy(each) for name, each in saved.items()}
    network = _Network(weights["lstm.weight_ih_l0"].shape[1])
    network.load_state_dict(weights)
    return network.eval()
