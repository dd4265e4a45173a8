"""GNA-Vol of Shi and others (2023): attention over a document's numeral vectors, and one of two heads.

The discrete head gives the four horizons at once. The continuous head is an LSTM that gives each of 30 days in turn.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from finlake.models.epochs import batches, descend, keep_best_epoch
from finlake.models.tokens import Floats
from finlake.schemas.volatility import HORIZONS

_DAYS = max(HORIZONS)
_HIDDEN = 64
_BATCH_SIZE = 16
_MAX_EPOCHS, _EARLY_STOP_EPOCHS = 40, 5
_HELD_OUT_SHARE = 0.2


class _Network(nn.Module):
    centre: Tensor
    level: Tensor

    def __init__(self, width: int, head: str) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("level", torch.zeros(_DAYS))
        self.query, self.key = nn.Linear(width, _HIDDEN), nn.Linear(width, _HIDDEN)
        self.feed = nn.Sequential(nn.LayerNorm(_HIDDEN), nn.Linear(_HIDDEN, _HIDDEN), nn.GELU(), nn.Dropout(0.3))
        self.lstm = nn.LSTM(_HIDDEN, _HIDDEN, batch_first=True) if head == "continuous" else None
        self.days = list(range(_DAYS)) if self.lstm else [n - 1 for n in HORIZONS]
        self.out = nn.Linear(_HIDDEN, 1 if self.lstm else len(HORIZONS))
        for weight in self.out.parameters():  # the first forecast is then the mean of the labels
            nn.init.zeros_(weight)

    def forward(self, documents: Sequence[Floats]) -> Tensor:
        """Returns a column for each of `days`. Each document gets a first row of zeros, in case it has no numerals."""
        centred = [
            torch.tensor(each, dtype=torch.float32).reshape(-1, len(self.centre)) - self.centre for each in documents
        ]
        rows = pad_sequence([nn.functional.pad(each, (0, 0, 1, 0)) for each in centred], True)
        is_real = torch.arange(rows.shape[1]) <= torch.tensor([len(each) for each in centred])[:, None]
        rows = nn.functional.layer_norm(rows, rows.shape[-1:])
        queries, keys = self.query(rows), self.key(rows)
        attended = queries + nn.functional.scaled_dot_product_attention(queries, keys, keys, is_real[:, None])
        pooled = self.feed((attended * is_real[..., None]).sum(1) / is_real.sum(1, keepdim=True))
        if self.lstm:
            pooled = self.lstm(pooled[:, None].expand(-1, _DAYS, -1))[0]
        forecasts: Tensor = self.out(pooled).flatten(1) + self.level[self.days]
        return forecasts

    def loss(self, documents: Sequence[Floats], paths: Tensor) -> Tensor:
        targets = paths[:, self.days]
        is_known = targets.isfinite()
        return nn.functional.mse_loss(self(documents)[is_known], targets[is_known])


def train(documents: Sequence[Floats], width: int, paths: Floats, head: str, seed: int, folder: Path) -> None:
    """Each document is its numerals' vectors, concatenated. They come oldest first; the latest fifth is held out."""
    torch.manual_seed(seed)
    random, network, targets = np.random.default_rng(seed), _Network(width, head), torch.tensor(paths).float()
    network.centre += torch.tensor(np.mean([each.reshape(-1, width).mean(0) for each in documents if len(each)], 0))
    network.level += targets.nanmean(0).nan_to_num(0)
    count = len(documents) - math.ceil(_HELD_OUT_SHARE * len(documents))
    optimizer = torch.optim.AdamW(network.parameters(), 5e-4, weight_decay=0.1)

    def run(epoch: int) -> float:
        network.train()
        for batch in batches(random.permutation(count), _BATCH_SIZE):
            descend(optimizer, network.loss([documents[number] for number in batch], targets[batch]))
        with torch.no_grad():
            return float(network.eval().loss(documents[count:], targets[count:]))

    keep_best_epoch(network, run, _MAX_EPOCHS, _EARLY_STOP_EPOCHS)
    np.savez(folder / f"{head}.npz", **{name: each.numpy() for name, each in network.state_dict().items()})


@torch.no_grad()
def forecast(folder: Path, head: str, document: Floats) -> dict[int, float]:
    """Returns the forecast for each horizon in trading days."""
    network = _load(folder, head)
    by_day = dict(zip(network.days, network([document])[0].tolist(), strict=True))
    return {n: by_day[n - 1] for n in HORIZONS}


@lru_cache(maxsize=64)
def _load(folder: Path, head: str) -> _Network:
    with np.load(folder / f"{head}.npz") as saved:
        weights = {name: torch.from_numpy(each) for name, each in saved.items()}
    network = _Network(len(weights["centre"]), head)
    network.load_state_dict(weights)
    return network.eval()
