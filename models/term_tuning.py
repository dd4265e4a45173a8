"""Tuning a sentence encoder so that definitions lie near the name of their class, as Yseop did in FinSim-3."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from finlake.models.epochs import batches, descend
from finlake.models.model import Model
from finlake.models.tunable import TunableEncoder

_BATCH_SIZE, _EPOCHS, _LEARNING_RATE, _MAX_TOKENS = 8, 4, 2e-5, 64
_OWN, _OTHER = 0.8, 0.3
"""The cosines that a text should have with its own class and with the others."""
_SAMPLED_LABELS = 24


def tune(model: Model, examples: Sequence[tuple[str, int]], labels: Sequence[str], seed: int, folder: Path) -> None:
    random, encoder = np.random.default_rng(seed), TunableEncoder(replace(model, window=min(_MAX_TOKENS, model.window)))
    optimizer = torch.optim.AdamW(encoder.network.parameters(), _LEARNING_RATE, fused=True)
    for _ in range(_EPOCHS):
        for batch in batches(random.permutation(len(examples)), _BATCH_SIZE):
            texts, classes = zip(*(examples[number] for number in batch), strict=True)
            shown = np.union1d(classes, random.permutation(len(labels))[:_SAMPLED_LABELS])
            wanted = torch.tensor(np.where(np.equal.outer(classes, shown), _OWN, _OTHER), device=encoder.device).float()
            cosines = encoder.vectors(texts) @ encoder.vectors([labels[number] for number in shown]).T
            descend(optimizer, functional.mse_loss(cosines, wanted))
    encoder.save(folder)
