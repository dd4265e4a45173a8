"""A topic's keywords, and the two measures of their quality."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from finlake.udfs.drift.clusters import keywords
from finlake.udfs.text.words import content_words
from finlake.udfs.topics.words import counts_of

_KEYWORDS, _UNIQUENESS_WORDS = 10, 25
_MAX_VOCABULARY = 20_000
_COMMON_SHARE = 0.05


def word_counts(texts: Sequence[str], words: Sequence[str] | None = None) -> tuple[Any, list[str]]:
    """Returns sparse word counts, one row per text. Without `words`, all but very rare and common words are counted."""
    written = [[word for word, _, _ in content_words(text)] for text in texts]
    if words is None:
        frequency = Counter(word for each in written for word in dict.fromkeys(each)).most_common(_MAX_VOCABULARY)
        words = sorted(word for word, count in frequency if 2 <= count <= max(100, _COMMON_SHARE * len(texts)))
    places = {word: number for number, word in enumerate(words)}
    rows = [[places[word] for word in each if word in places] for each in written]
    return counts_of(rows, len(words)).astype(np.float32), list(words)


def described(topics: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
    """From each topic's sentences: its `keywords`, `coherence` and `uniqueness`."""
    best = keywords(topics, "", _UNIQUENESS_WORDS)
    uses, texts = Counter(chain(*best)), list(chain(*topics))
    counts, words = word_counts(texts, sorted({word for each in best for word in each[:_KEYWORDS]}))
    is_present = (counts > 0).astype(np.float64).tocsc()
    return [
        {
            "keywords": each[:_KEYWORDS],
            "coherence": coherence(is_present[:, [words.index(word) for word in each[:_KEYWORDS]]]),
            "uniqueness": sum(1 / uses[word] for word in each) / len(each) if each else None,
        }
        for each in best
    ]


def coherence(is_present: Any) -> float | None:
    """The mean NPMI of the pairs of columns: -1 for words that never share a sentence, 1 for those that always do."""
    if is_present.shape[1] < 2:
        return None
    shares = (is_present.T @ is_present).toarray() / is_present.shape[0]
    first, second = np.triu_indices(len(shares), 1)
    joint, apart = shares[first, second], shares[first, first] * shares[second, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(joint / apart) / -np.log(joint)
    return float(np.select([joint == 0, joint == 1], [-1, 1], npmi).mean())
