"""Fine-tuning an encoder on firms' descriptions, with the three losses of Ito and others (2020).

A firm's vector should predict its sector, and two firms' vectors should be as similar as their monthly returns. The
vector of a sector's name should predict that sector too, so that a search for a theme finds the matching firms.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from finlake.models.epochs import batches, descend, keep_best_epoch
from finlake.models.model import Model
from finlake.models.tunable import TunableEncoder

_BATCH_SIZE = 16
_LEARNING_RATE = 5e-5
_COSINE_TO_LOGIT = 10
_EARLY_STOP_EPOCHS = 3
_HELD_OUT_SHARE = 0.15
_MIN_FIRMS = 8
_MIN_SHARED_MONTHS = 12


@dataclass(frozen=True)
class Firm:
    text: str
    sector: str | None
    returns: dict[int, float]
    """Monthly returns, keyed by the month's number."""


def tune(model: Model, firms: list[Firm], epochs: int, seed: int, folder: Path) -> dict[str, Any] | None:
    """Saves the weights of the epoch with the least loss on held-out firms. None if there is too little to learn."""
    if len(firms) < _MIN_FIRMS:
        return None
    torch.manual_seed(seed)
    random, encoder = np.random.default_rng(seed), TunableEncoder(replace(model, pooling="mean"))
    learner, order = _Learner(encoder, firms), random.permutation(len(firms))
    if not learner.losses:
        return None
    held, trained = np.split(order, [max(2, round(_HELD_OUT_SHARE * len(firms)))])
    learner.start_from_means(trained)
    groups = [{"params": encoder.network.parameters()}, {"params": [learner.sectors], "lr": 20 * _LEARNING_RATE}]
    optimizer = torch.optim.AdamW(groups, _LEARNING_RATE)

    def run(epoch: int) -> float:
        for batch in batches(random.permutation(trained), _BATCH_SIZE):
            if (loss := learner.loss(batch)).requires_grad:
                descend(optimizer, loss, encoder.network.parameters())
        with torch.no_grad():
            return sum(float(learner.loss(batch)) for batch in batches(held, _BATCH_SIZE))

    best = keep_best_epoch(encoder.network, run, epochs, _EARLY_STOP_EPOCHS)
    encoder.save(folder)
    return {"documents": len(firms), "dimensions": learner.sectors.shape[1], "losses": learner.losses, "epochs": best}


def return_cosines(returns: list[dict[int, float]]) -> Tensor:
    """The cosine of each two firms' returns over their shared months. NaN on the diagonal and with too few months."""
    months = sorted({month for each in returns for month in each})
    table = torch.tensor([[each.get(month, math.nan) for month in months] for each in returns]).float()
    has, values = table.isfinite().float(), table.nan_to_num(0)
    squares = values**2 @ has.T
    cosines = values @ values.T / (squares * squares.T).sqrt()
    return cosines.masked_fill(has @ has.T < _MIN_SHARED_MONTHS, math.nan).fill_diagonal_(math.nan)


class _Learner:
    def __init__(self, encoder: TunableEncoder, firms: list[Firm]) -> None:
        self._vectors, self._device, self._texts = encoder.vectors, encoder.device, [firm.text for firm in firms]
        names = sorted({firm.sector for firm in firms if firm.sector})
        self._names = names if len(names) > 1 else []
        self._labels = torch.tensor([names.index(each.sector) if each.sector in self._names else -1 for each in firms])
        self._named = [number for number, name in enumerate(self._names) if any(map(str.isalpha, name))]  # not codes
        self._cosines = return_cosines([firm.returns for firm in firms])
        present = {"sector": self._names, "returns": self._cosines.isfinite().any(), "name": self._named}
        self.losses = [name for name, is_present in present.items() if is_present]
        width = encoder.network.config.hidden_size
        self.sectors = torch.zeros((len(self._names), width), device=self._device, requires_grad=True)

    @torch.no_grad()
    def start_from_means(self, numbers: np.ndarray[Any, Any]) -> None:
        """Starts the classifier at the sectors' mean vectors. Random weights would distort the encoder early on."""
        for batch in batches(numbers, _BATCH_SIZE) if self._names else ():
            labels = self._labels[batch].to(self._device)
            self.sectors.index_add_(0, labels[labels >= 0], self._of_firms(batch)[labels >= 0])
        self.sectors.copy_(functional.normalize(self.sectors))
        self.sectors -= self.sectors.mean(0)

    def loss(self, batch: np.ndarray[Any, Any]) -> Tensor:
        vectors, loss = self._of_firms(batch), torch.zeros((), device=self._device)
        labels, cosines = self._labels[batch].to(self._device), self._cosines[batch][:, batch].to(self._device)
        if (labels >= 0).any():
            loss = loss + functional.cross_entropy(_COSINE_TO_LOGIT * vectors @ self.sectors.T, labels, ignore_index=-1)
        if (is_known := cosines.isfinite()).any():
            loss = loss + ((vectors @ vectors.T)[is_known] - cosines[is_known]).abs().mean()
        if self._named:  # names share the firms' classifier, which pulls a name towards its sector's firms
            logits = _COSINE_TO_LOGIT * self._vectors([self._names[number] for number in self._named]) @ self.sectors.T
            loss = loss + functional.cross_entropy(logits, torch.tensor(self._named, device=self._device))
        return loss

    def _of_firms(self, batch: np.ndarray[Any, Any]) -> Tensor:
        return self._vectors([self._texts[number] for number in batch])
