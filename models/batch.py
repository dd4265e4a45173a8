"""What a forward pass is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import torch
from torch import Tensor


@dataclass(frozen=True)
class Batch:
    """Windows end to end, longest first and without padding."""

    ids: Tensor
    positions: Tensor
    lengths: list[int]
    picks: Tensor
    """The tokens that are read: each window's first, or the pieces of the wanted words."""

    def split(self, rows: Tensor) -> Iterator[Tensor]:
        """Views of a row a token, one for each length of window, shaped (windows, length, ...)."""
        for part, shape in zip(rows.split([count * size for count, size in self._runs]), self._runs, strict=True):
            yield part.unflatten(0, shape)

    def means(self, rows: Tensor) -> Tensor:
        return torch.cat([part.mean(1, dtype=torch.float32) for part in self.split(rows)])

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        return [(len(list(run)), length) for length, run in groupby(self.lengths)]


Forward = Callable[[Batch], Tensor]
"""Gives a row for each pick: logits, a window's mean, or a token's vector."""
