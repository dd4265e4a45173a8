"""The terms of a firm's text, and what each of them weighs.

Terms are known by their hashes, so that a vocabulary of millions is never held in memory. Words and pairs of words
have separate ranges of columns.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import log
from typing import Any

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints
from finlake.udfs.tone.lexicon import STEMMER, STOP_WORDS

FIRST_PAIR = 1 << 24
_WORD = re.compile(r"[^\W\d_]{2,}")
_MAX_TERMS = 100_000
_SIMILAR_TEXTS = 5
_LEAST_COHERENCE = 0.02
_BLOCK_COLUMNS = 4096

_Terms = Iterable[tuple[str, float]]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_counts(text: str) -> Any:
    """A sparse row with the logarithmic count of each word."""
    counts = Counter(word for word in words_of(text) if word not in STOP_WORDS)
    return _hashed((word, 1 + log(count)) for word, count in counts.items())


def stem_counts(sections: Iterable[str], name_weight: float) -> Any:
    """A sparse row with the logarithmic count of each stem and each pair of adjacent stems, summed over the sections.

    Names of people and places link firms that have no trade in common. So a stem counts by the share of its uses that
    begin in lower case, but by `name_weight` at least.
    """
    from scipy.sparse import hstack

    singles, pairs = list[tuple[str, float]](), list[tuple[str, float]]()
    for section in sections:
        words = _WORD.findall(section)
        lowered = [word.lower() for word in words]
        stems = STEMMER.stemWords(["" if word in STOP_WORDS else word for word in lowered])
        in_lower_case = Counter(stem for stem, word in zip(stems, words, strict=True) if not word[0].isupper())
        if in_lower_case.total() < len(words) / 2:  # an old filing in capitals, or a title
            in_lower_case = Counter(stems)
        for stem, count in Counter(filter(None, stems)).items():
            singles.append((stem, (1 + log(count)) * max(name_weight, in_lower_case[stem] / count)))
        pairs += [(" ".join(pair), 1 + log(count)) for pair, count in Counter(pairwise(stems)).items() if all(pair)]
    return hstack([_hashed(singles), _hashed(pairs)], "csr")


def _hashed(terms: _Terms) -> Any:
    from sklearn.feature_extraction import FeatureHasher

    return FeatureHasher(FIRST_PAIR, input_type="pair", dtype=np.float32, alternate_sign=False).transform([terms])


def shared_terms(counts: Any) -> tuple[Ints, Floats]:
    """The commonest words and the commonest pairs, in order, with their inverse document frequencies."""
    terms, frequency = np.unique(counts.indices, return_counts=True)
    order = np.argsort(-frequency, kind="stable")
    order = order[frequency[order] >= 2]  # a term in only one text links no texts
    is_pair = terms[order] >= FIRST_PAIR
    kept = np.sort(np.concatenate([order[~is_pair][:_MAX_TERMS], order[is_pair][:_MAX_TERMS]]))
    return terms[kept], 1 + np.log((1 + counts.shape[0]) / (1 + frequency[kept]))


def weighted(counts: Any, terms: Ints, weights: Floats) -> Any:
    """The counts times the weights, with a column for each of the terms."""
    from scipy.sparse import csr_array

    cells = counts.tocoo()
    place = np.minimum(np.searchsorted(terms, cells.col), len(terms) - 1)
    is_known = terms[place] == cells.col
    values = (cells.data * weights[place]).astype(np.float32)
    return csr_array((values[is_known], (cells.row[is_known], place[is_known])), (cells.shape[0], len(terms)))


def column_blocks(rows: Any, precision: type) -> Iterator[Floats]:
    """Dense blocks of columns. Common terms make a product of sparse matrices far slower."""
    columns = rows.tocsc()
    for first in range(0, rows.shape[1], _BLOCK_COLUMNS):
        yield columns[:, first : first + _BLOCK_COLUMNS].toarray().astype(precision)


def coherence(rows: Any, cosines: Floats) -> Floats:
    """For each term, how well its weight in a text foretells its weight in the most similar texts: Moran's I.

    The words of a trade score high. Boilerplate and a writer's habits are scattered over all trades, and score near 0.
    """
    closest = np.argsort(-cosines, kind="stable")[:, :_SIMILAR_TEXTS]
    scores = []
    for block in column_blocks(rows, np.float32):
        block -= block.mean(0)
        around = sum(block[each] for each in closest.T) / closest.shape[1]
        scores.append((block * around).sum(0) / np.maximum((block**2).sum(0), 1e-12))
    floored: Floats = np.maximum(np.concatenate(scores), 0) + _LEAST_COHERENCE
    return floored
