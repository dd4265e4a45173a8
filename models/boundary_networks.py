"""The two networks that tag tokens: a BiLSTM-CRF (Singh, 2020), and attention over a window (Tian and Peng, 2019)."""

import torch
from torch import Tensor, nn

from finlake.schemas.boundaries import BUCKETS, TAGS

_EMBEDDING_SIZE, _HIDDEN_SIZE = 64, 96


class _Reader(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.cues = nn.Embedding(BUCKETS, _EMBEDDING_SIZE, padding_idx=0)
        nn.init.zeros_(self.cues.weight)  # a feature that training never saw then has no effect
        self.lstm = nn.LSTM(_EMBEDDING_SIZE, _HIDDEN_SIZE, layers, batch_first=True, bidirectional=True)

    def forward(self, cues: Tensor) -> Tensor:
        if self.training:
            cues = cues * (torch.rand(cues.shape) > 0.1)
        states: Tensor = self.lstm(self.cues(cues).sum(2))[0]
        return states


class Tagger(nn.Module):
    """The BiLSTM-CRF. Each row of `cues` holds the features of consecutive tokens. Padding is tagged as outside."""

    def __init__(self) -> None:
        super().__init__()
        self.reader, self.out = _Reader(2), nn.Linear(2 * _HIDDEN_SIZE, TAGS)
        self.moves = nn.Parameter(torch.zeros(TAGS, TAGS))

    def loss(self, cues: Tensor, tags: Tensor) -> Tensor:
        scores = self.out(self.reader(cues))
        right = scores.gather(2, tags[..., None]).sum() + self.moves[tags[:, :-1], tags[:, 1:]].sum()
        totals, *rest = scores.unbind(1)
        for step in rest:
            totals = (totals[..., None] + self.moves).logsumexp(1) + step
        loss: Tensor = (totals.logsumexp(1).sum() - right) / len(cues)
        return loss

    def forward(self, cues: Tensor) -> Tensor:
        """The likeliest tags, by Viterbi's algorithm."""
        (totals, *rest), origins = self.out(self.reader(cues)).unbind(1), []
        for step in rest:
            best, origin = (totals[..., None] + self.moves).max(1)
            totals = best + step
            origins.append(origin)
        path = [totals.argmax(1, keepdim=True)]
        for origin in reversed(origins):
            path.append(origin.gather(1, path[-1]))
        return torch.cat(path[::-1], 1)


class Attention(nn.Module):
    """Classifies a row of `cues` as a whole, by the state of its middle token and an attended mean of all."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.reader, self.weight = _Reader(1), nn.Linear(2 * _HIDDEN_SIZE, 1)
        self.out = nn.Sequential(nn.Linear(4 * _HIDDEN_SIZE, _HIDDEN_SIZE), nn.ReLU(), nn.Linear(_HIDDEN_SIZE, classes))

    def loss(self, cues: Tensor, classes: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(cues), classes)

    def forward(self, cues: Tensor) -> Tensor:
        states = self.reader(cues)
        attended = (self.weight(states.tanh()).softmax(1) * states).sum(1)
        logits: Tensor = self.out(torch.cat([attended, states[:, states.shape[1] // 2]], 1))
        return logits
