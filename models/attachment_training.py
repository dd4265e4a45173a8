"""Fine-tuning the span model on labelled numerals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from finlake.models.epochs import descend, keep_best_epoch
from finlake.models.model import Model
from finlake.models.numerals import HEAD, NumeralEncoder, Window

Span = tuple[int, int]
Attach = Callable[[Sequence[str]], list[Span]]
"""A function that returns the span of the entity in each masked text."""

_BATCH_SIZE = 8
_LEARNING_RATE = 4e-5
_BASE_HIDDEN_SIZE = 768
_WARM_UP_SHARE = 0.1
_INSIDE_LOSS_WEIGHT = 0.2


def train(
    model: Model,
    examples: Sequence[tuple[str, Span]],
    evaluate: Callable[[Attach], float],
    epochs: int,
    seed: int,
    folder: Path,
) -> tuple[int, Attach] | None:
    """Saves the epoch that `evaluate` scores highest and returns its number, or None if no entity fits a window."""
    torch.manual_seed(seed)
    random, encoder = np.random.default_rng(seed), NumeralEncoder(replace(model, precision="float32"), is_to_train=True)
    windows = encoder.prepare([text for text, _ in examples]).windows
    usable = [(each, ends) for each, (_, span) in zip(windows, examples, strict=True) if (ends := _ends(each, span))]
    if not usable:
        return None
    encoder.is_tuned, whole = True, nn.ModuleList([encoder.network, encoder.head])
    encoder.network.get_input_embeddings().requires_grad_(False)  # a third of the weights, and few would change
    for name, module in whole.named_modules():  # a CPU cannot use fused attention with dropout
        if isinstance(module, nn.Dropout) and name.endswith("self.dropout"):
            module.p = 0
    # The weights stay in single precision, or small steps would be rounded away.
    precision = torch.autocast(encoder.device.type, torch.bfloat16, enabled=model.precision == "bfloat16")
    trained = [each for each in whole.parameters() if each.requires_grad]
    rate = _LEARNING_RATE * min(4, (_BASE_HIDDEN_SIZE / encoder.head.in_features) ** 2)  # higher for small models
    optimizer = torch.optim.AdamW(trained, rate, fused=True)
    steps = epochs * math.ceil(len(usable) / _BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / _WARM_UP_SHARE, steps - n) / steps)

    def attach(texts: Sequence[str]) -> list[Span]:
        whole.eval()
        with precision:
            return [(int(start), int(end)) for start, end in encoder.encode(texts).vectors[:, :2]]

    def run(epoch: int) -> float:
        whole.train()
        # Texts of about one length share a batch, so that little of it is padding.
        order = np.argsort([len(each.ids) for each, _ in usable] * random.uniform(0.9, 1.1, len(usable)))
        batches = np.array_split(order, steps // epochs)
        for number in random.permutation(len(batches)):
            chosen, targets = zip(*(usable[each] for each in batches[number]), strict=True)
            with precision:
                scores = encoder.forward(chosen)[1:]
            descend(optimizer, _loss(*scores, torch.tensor(targets, device=encoder.device)), trained)
            schedule.step()
        return -evaluate(attach)

    best = keep_best_epoch(whole, run, epochs)
    encoder.network.save_pretrained(folder)
    encoder.tokenizer.save_pretrained(folder)
    np.savez(folder / HEAD, weight=encoder.head.weight.detach().cpu().numpy())
    return best, attach


def _loss(ends: Tensor, inside: Tensor, targets: Tensor) -> Tensor:
    places = torch.arange(inside.shape[1], device=inside.device)
    is_inside = (targets[:, :1] <= places) & (places <= targets[:, 1:])
    covering = nn.functional.binary_cross_entropy_with_logits(inside, is_inside.float(), reduction="sum")
    return nn.functional.cross_entropy(ends, targets) + _INSIDE_LOSS_WEIGHT * covering / len(targets)


def _ends(window: Window, span: Span) -> Span | None:
    """The entity's first and last token."""
    is_inside = (window.offsets[:, 0] < span[1]) & (span[0] < window.offsets[:, 1])
    firsts, lasts = (np.flatnonzero(is_inside & each) for each in window.edges.T)
    return (int(firsts[0]), int(lasts[-1])) if len(firsts) and len(lasts) else None
