"""Topics of risk sentences (Masson and Montariol, 2020), by k-means or by latent Dirichlet allocation.

A sentence is taken together with its neighbours, each weighted by 1 / (distance + 1). Its report's mean vector
is taken away first, or topics would follow companies' names and industries.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints, largest_first
from finlake.udfs.firms.industries import centres_of
from finlake.udfs.firms.nearest import units
from finlake.udfs.risks.description import described, word_counts

_FILE = "topics.npz"
_MIN_SENTENCES_PER_TOPIC = 10
_PASSAGE_SENTENCES = 5
_DIGITS = 6


@dataclass(frozen=True)
class Sentences:
    texts: Sequence[str]
    reports: Ints
    """The index of each sentence's report, ascending from 0."""
    places: Ints
    """Each sentence's number in its report."""
    vectors: Floats | None
    """Only k-means needs them."""

    @property
    def numbers(self) -> Ints:
        """One position per sentence, with neighbours in a report 1 apart and different reports far apart."""
        return (self.reports.astype(np.int64) << 32) + self.places


@dataclass(frozen=True)
class Topics:
    centres: Floats
    """One row per topic: its mean vector, or for LDA its probability given each word."""
    words: Any
    """The word of each column of `centres`. Empty for k-means."""
    window: int

    def assign(self, sentences: Sentences) -> tuple[Ints, Floats]:
        """Each sentence's topic, and its fit without neighbours. The topic is -1 if LDA knows no word near it."""
        context = _context(sentences.numbers, self.window)
        if sentences.vectors is not None:
            own, centres = _centred(sentences.vectors, sentences.reports), self.centres.astype(np.float64)
            labels = (units(context @ own) @ centres.T - (centres**2).sum(1) / 2).argmax(1)
            return labels, np.einsum("ij,ij->i", own, units(centres)[labels], dtype=np.float64).round(_DIGITS)
        counts = word_counts(sentences.texts, self.words.tolist())[0]
        votes = counts @ self.centres.T.astype(np.float64)
        labels = np.where((pooled := context @ votes).any(1), pooled.argmax(1), -1)
        # Adding 5 to the denominator keeps a sentence of a single word from being the most typical.
        return labels, (votes[np.arange(len(votes)), labels] / (votes.sum(1) + 5)).round(_DIGITS)

    def likeness(self, other: "Topics") -> Floats:
        """The cosine of each of these topics with each of the other's. For LDA it is over the words that both know."""
        if not len(self.words):
            return units(self.centres) @ units(other.centres).T
        _, own, others = np.intersect1d(self.words, other.words, return_indices=True)
        return units(self.centres[:, own]) @ units(other.centres[:, others]).T

    @property
    def least_likeness(self) -> float:
        """Above this, the topics of two years are taken to be the same."""
        return 0.4 if len(self.words) else 0.8


def fit_topics(sentences: Sentences, count: int, window: int, seed: int, folder: Path) -> list[dict[str, Any]]:
    """Saves the model, and describes each topic. A small corpus gets fewer topics, and a tiny one none."""
    if (count := min(count, len(set(sentences.texts)) // _MIN_SENTENCES_PER_TOPIC)) < 2:
        return []
    if sentences.vectors is None:
        centres, words = _lda(sentences, count, seed)
    else:
        in_context = units(_context(sentences.numbers, window) @ _centred(sentences.vectors, sentences.reports))
        centres, words = centres_of(in_context, count, seed), []
    if not centres.size:
        return []
    labels, fits = Topics(centres, np.array(words), window).assign(sentences)
    order = largest_first(np.bincount(labels[labels >= 0]))
    np.savez(folder / _FILE, centres=centres[order], words=np.array(words, str), window=window)
    members = [np.flatnonzero(labels == label) for label in order]
    descriptions = described([[sentences.texts[n] for n in own.tolist()] for own in members])
    return [
        about | {"size_rank": number, "sentences": len(own), "example": sentences.texts[own[fits[own].argmax()]]}
        for number, (own, about) in enumerate(zip(members, descriptions, strict=True), 1)
    ]


@lru_cache(maxsize=1)
def load_topics(folder: Path) -> Topics:
    with np.load(folder / _FILE) as saved:
        return Topics(saved["centres"], saved["words"], int(saved["window"]))


def _centred(vectors: Floats, reports: Ints) -> Floats:
    scaled = units(vectors)
    sums = np.add.reduceat(scaled, np.flatnonzero(np.diff(reports, prepend=-1)))
    return units(scaled - (sums / np.bincount(reports)[:, None]).astype(np.float32)[reports])


def _context(numbers: Ints, window: int) -> Any:
    """The sparse matrix that adds each sentence's neighbours to it."""
    from scipy.sparse import diags_array

    steps = [step for step in range(-window, window + 1) if abs(step) < len(numbers)]
    gaps = (numbers[abs(step) :] - numbers[: len(numbers) - abs(step)] for step in steps)
    return diags_array([(gap <= window) / (gap + 1) for gap in gaps], offsets=steps, format="csr", dtype=np.float32)


def _lda(sentences: Sentences, count: int, seed: int) -> tuple[Floats, list[str]]:
    """Fits LDA on short passages. On whole reports, as in the paper, the topics are industries and not risks."""
    from scipy.sparse import csr_array
    from sklearn.decomposition import LatentDirichletAllocation

    counts, words = word_counts(sentences.texts)
    if not words:
        return np.empty((0, 0)), []
    _, passage = np.unique(sentences.numbers // _PASSAGE_SENTENCES, return_inverse=True)
    passages = csr_array((np.ones(len(passage)), (passage, np.arange(len(passage))))) @ counts
    passes = int(np.clip(60_000 // passages.shape[0], 3, 30))
    model = LatentDirichletAllocation(count, learning_method="online", max_iter=passes, random_state=seed).fit(passages)
    return (model.components_ / model.components_.sum(0)).astype(np.float32), words
