"""The stems of a corpus, their weights, and vectors from what they occur with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from finlake.udfs.drift.groups import Floats
from finlake.udfs.firms.nearest import units
from finlake.udfs.firms.terms import words_of
from finlake.udfs.tone.lexicon import STEMMER, STOP_WORDS

_MAX_STEMS, _DIMENSIONS = 20_000, 100
_HEADLINE_WEIGHT, _METADATA_WEIGHT = 0.5, 0.25


def stems(text: str) -> list[str]:
    return list(STEMMER.stemWords([word for word in words_of(text) if word not in STOP_WORDS]))


@dataclass(frozen=True)
class Vocabulary:
    numbers: dict[str, int]
    idf: Floats

    @staticmethod
    def of(texts: Sequence[list[str]]) -> "Vocabulary":
        frequency = Counter(stem for text in texts for stem in dict.fromkeys(text))
        kept = [(stem, count) for stem, count in frequency.most_common(_MAX_STEMS) if count > 1]
        idf = 1 + np.log(len(texts) / np.array([count for _, count in kept], float))
        return Vocabulary({stem: number for number, (stem, _) in enumerate(kept)}, idf)

    def counts(self, texts: Sequence[list[str]]) -> Any:
        return counts_of([[self.numbers[s] for s in text if s in self.numbers] for text in texts], len(self.numbers))

    def weighted(self, counts: Any) -> Any:
        from sklearn.preprocessing import normalize

        return normalize(counts.log1p().multiply(self.idf).tocsr())


def counts_of(rows: Sequence[Any], width: int) -> Any:
    from scipy.sparse import csr_array

    columns = np.concatenate([np.zeros(0), *rows]).astype(np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    counts = csr_array((np.ones(len(columns)), columns, starts), (len(rows), width))
    counts.sum_duplicates()
    return counts


def word_vectors(
    words: Vocabulary, counts: Any, headlines: Sequence[list[str]], metadata: Sequence[list[str]], seed: int
) -> Floats:
    """The paper walks a graph from word to word through documents, headline words, sources and editors.

    Such walks factorise the words' mutual information with those nodes, which is done here directly.
    """
    from scipy.sparse import hstack
    from sklearn.preprocessing import normalize

    blocks = [normalize(words.weighted(counts).T)]
    for texts, weight in ((headlines, _HEADLINE_WEIGHT), (metadata, _METADATA_WEIGHT)):
        if (own := Vocabulary.of(texts)).numbers:
            joint = (counts.sign().T @ own.counts(texts).sign()).tocoo()
            expected = joint.sum(1)[joint.row] * joint.sum(0)[joint.col] / joint.sum()
            joint.data = np.log(joint.data / expected).clip(0)
            blocks.append(weight * normalize(joint))
    graph = hstack(blocks, format="csr")
    return units(graph @ main_axes(graph, _DIMENSIONS, seed))


def main_axes(rows: Any, count: int, seed: int) -> Floats:
    """The leading right singular vectors, as columns."""
    from sklearn.utils.extmath import randomized_svd

    axes: Floats = randomized_svd(rows, min(count, *rows.shape), random_state=seed)[2].T.astype(np.float32)
    return axes
