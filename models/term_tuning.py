"""Tuning a sentence encoder so that definitions lie near the name of their class, as Yseop did in FinSim-3."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from finlake.models.encoder import chosen_device
from finlake.models.loading import load_network, load_raw_tokenizer
from finlake.models.model import Model

_BATCH, _EPOCHS, _RATE, _TOKENS = 8, 4, 2e-5, 64
_OWN, _OTHER = 0.8, 0.3
"""The cosines that a text should have with its own class and with the others."""
_MOST_LABELS = 24


def tune(model: Model, examples: Sequence[tuple[str, int]], labels: Sequence[str], seed: int, folder: Path) -> None:
    random, device = np.random.default_rng(seed), chosen_device()
    network, tokenizer = load_network(model).float().to(device), load_raw_tokenizer(model)
    optimizer = torch.optim.AdamW(network.parameters(), _RATE, fused=True)

    def vectors(texts: Sequence[str]) -> Tensor:
        length = min(_TOKENS, model.window)
        tokens = tokenizer(list(texts), padding=True, truncation=True, max_length=length, return_tensors="pt")
        states, is_real = network(**tokens.to(device)).last_hidden_state, tokens["attention_mask"][..., None]
        return functional.normalize(states[:, 0] if model.pooling == "first" else (states * is_real).sum(1))

    for _ in range(_EPOCHS):
        for batch in np.array_split(random.permutation(len(examples)), math.ceil(len(examples) / _BATCH)):
            texts, classes = zip(*(examples[number] for number in batch), strict=True)
            shown = np.union1d(classes, random.permutation(len(labels))[:_MOST_LABELS])
            wanted = torch.tensor(np.where(np.equal.outer(classes, shown), _OWN, _OTHER), device=device).float()
            optimizer.zero_grad()
            functional.mse_loss(vectors(texts) @ vectors([labels[number] for number in shown]).T, wanted).backward()
            optimizer.step()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
