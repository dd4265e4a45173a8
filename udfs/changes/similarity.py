"""How alike two texts are, as in Cohen, Malloy and Nguyen's "Lazy Prices", and which sentences differ."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from finlake.udfs.text.tokens import Counts, Tokenizer

_TOKEN = re.compile(r"[^\W\d_]+|(?:(?<!\w)[-−]|\()?\d+(?:[.,]\d+)*")
"""A word, or a figure with the minus or bracket that makes it negative."""


class Similarity(NamedTuple):
    cosine: float
    jaccard: float
    edit_similarity: float


class Change(NamedTuple):
    number: int
    """The sentence's place among those given to `Sentences`, from 0."""
    only_figures: bool
    """The other text has the same words, with other figures."""


def similarity(one: Counts, other: Counts) -> Similarity | None:
    """Compares two texts whose words are given as numbers. Returns None if either is empty."""
    if not len(one) or not len(other):
        return None
    left, right = (np.bincount(words, minlength=max(one.max(), other.max()) + 1) for words in (one, other))
    # The edit distance is fastest for numbers below 256, so the commonest words get those.
    ranks = np.argsort(np.argsort(-(left + right)))
    # With a hint, it first tries whether few edits are enough. The result is exact either way.
    edits = Levenshtein.distance(ranks[one].tolist(), ranks[other].tolist(), score_hint=len(one) // 8)
    return Similarity(
        int(left @ right) / math.sqrt(int(left @ left) * int(right @ right)),
        int(np.count_nonzero(left * right)) / int(np.count_nonzero(left + right)),
        1 - edits / max(len(one), len(other)),
    )


class Sentences:
    """The sentences of several texts, in one list. A text is a range of that list."""

    def __init__(self, sentences: Sequence[str]) -> None:
        tokens = _tokens_of_sentences(sentences)
        self._tokens, self._words = tokens.keys(), tokens.where(lambda token: not token[-1].isdigit()).keys()

    def only_in(self, text: range, other: range) -> list[Change]:
        """The sentences that the other text lacks. Order, repeats, case, spacing and punctuation do not count."""
        known, known_words = (set(keys[other.start : other.stop]) for keys in (self._tokens, self._words))
        return [Change(n, self._words[n] in known_words) for n in text if self._tokens[n] not in known]


def _tokens_of(sentence: str) -> list[str]:
    return _TOKEN.findall(sentence.lower().replace("$", ""))


_tokens_of_sentences = Tokenizer(_tokens_of)
