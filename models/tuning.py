"""Fine-tuning an encoder on firms' descriptions, with the three losses of Ito and others (2020).

A firm's vector should tell its sector, and be as close to another's as their monthly returns are. The vector of a
sector's name should tell that sector too, which is what lets a theme find its firms.
"""

import copy
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from finlake.models.loading import load_network, load_raw_tokenizer
from finlake.models.model import Model

_BATCH = 16
_RATE = 5e-5
_SCALE = 10
"""Of cosines, as logits."""
_PATIENCE = 3
_HELD_OUT = 0.15
_LEAST_FIRMS = 8
_LEAST_MONTHS = 12


@dataclass(frozen=True)
class Firm:
    text: str
    sector: str | None
    returns: dict[int, float]
    """By a month's number."""


def tune(model: Model, firms: list[Firm], epochs: int, seed: int, folder: Path) -> dict[str, Any] | None:
    """Saves the weights of the epoch with the least loss on held-out firms. None if there is too little to learn."""
    if len(firms) < _LEAST_FIRMS:
        return None
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    learner, order = _Learner(model, firms), random.permutation(len(firms))
    if not learner.losses:
        return None
    held, trained = np.split(order, [max(2, round(_HELD_OUT * len(firms)))])
    learner.network.eval()  # no dropout: with it, a CPU cannot fuse attention, and takes far more time and memory
    learner.start_from_means(trained)
    groups = [{"params": learner.network.parameters()}, {"params": [learner.sectors], "lr": 20 * _RATE}]
    optimizer, least, best, weights = torch.optim.AdamW(groups, _RATE), math.inf, 0, {}
    for epoch in range(1, epochs + 1):
        for batch in _batches(random.permutation(trained)):
            if (loss := learner.loss(batch)).requires_grad:
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(learner.network.parameters(), 1)
                optimizer.step()
        with torch.no_grad():
            held_loss = sum(float(learner.loss(batch)) for batch in _batches(held))
        if held_loss < least:
            least, best, weights = held_loss, epoch, copy.deepcopy(learner.network.state_dict())
        if epoch - best >= _PATIENCE:
            break
    learner.network.load_state_dict(weights)
    learner.network.save_pretrained(folder)
    learner.tokenizer.save_pretrained(folder)
    return {"documents": len(firms), "dimensions": learner.sectors.shape[1], "losses": learner.losses, "epochs": best}


def return_cosines(returns: list[dict[int, float]]) -> Tensor:
    """Over the months that both firms have. NaN for a firm with itself, and where those are too few."""
    months = sorted({month for each in returns for month in each})
    table = torch.tensor([[each.get(month, math.nan) for month in months] for each in returns]).float()
    has, values = table.isfinite().float(), table.nan_to_num(0)
    squares = values**2 @ has.T
    cosines = values @ values.T / (squares * squares.T).sqrt()
    return cosines.masked_fill(has @ has.T < _LEAST_MONTHS, math.nan).fill_diagonal_(math.nan)


def _batches(numbers: np.ndarray[Any, Any]) -> list[np.ndarray[Any, Any]]:
    return np.array_split(numbers, math.ceil(len(numbers) / _BATCH))


class _Learner:
    def __init__(self, model: Model, firms: list[Firm]) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._texts, self._window = [firm.text for firm in firms], model.window
        self.network, self.tokenizer = load_network(model).float().to(self._device), load_raw_tokenizer(model)
        names = sorted({firm.sector for firm in firms if firm.sector})
        self._names = names if len(names) > 1 else []
        self._labels = torch.tensor([names.index(each.sector) if each.sector in self._names else -1 for each in firms])
        self._named = [number for number, name in enumerate(self._names) if any(map(str.isalpha, name))]  # not codes
        self._cosines = return_cosines([firm.returns for firm in firms])
        present = {"sector": self._names, "returns": self._cosines.isfinite().any(), "name": self._named}
        self.losses = [name for name, is_present in present.items() if is_present]
        width = self.network.config.hidden_size
        self.sectors = torch.zeros((len(self._names), width), device=self._device, requires_grad=True)

    @torch.no_grad()
    def start_from_means(self, numbers: np.ndarray[Any, Any]) -> None:
        """A classifier that began at random would pull the encoder about before it had learnt anything itself."""
        for batch in _batches(numbers) if self._names else ():
            labels = self._labels[batch].to(self._device)
            self.sectors.index_add_(0, labels[labels >= 0], self._of_firms(batch)[labels >= 0])
        self.sectors.copy_(functional.normalize(self.sectors))
        self.sectors -= self.sectors.mean(0)

    def loss(self, batch: np.ndarray[Any, Any]) -> Tensor:
        vectors, loss = self._of_firms(batch), torch.zeros((), device=self._device)
        labels, cosines = self._labels[batch].to(self._device), self._cosines[batch][:, batch].to(self._device)
        if (labels >= 0).any():
            loss = loss + functional.cross_entropy(_SCALE * vectors @ self.sectors.T, labels, ignore_index=-1)
        if (is_known := cosines.isfinite()).any():
            loss = loss + ((vectors @ vectors.T)[is_known] - cosines[is_known]).abs().mean()
        if self._named:  # by the firms' classifier, or nothing would put a name near its firms
            logits = _SCALE * self._vectors([self._names[number] for number in self._named]) @ self.sectors.T
            loss = loss + functional.cross_entropy(logits, torch.tensor(self._named, device=self._device))
        return loss

    def _of_firms(self, batch: np.ndarray[Any, Any]) -> Tensor:
        return self._vectors([self._texts[number] for number in batch])

    def _vectors(self, texts: list[str]) -> Tensor:
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=self._window, return_tensors="pt")
        tokens = tokens.to(self._device)
        states = self.network(**tokens).last_hidden_state
        return functional.normalize((states * tokens["attention_mask"][..., None]).sum(1))
