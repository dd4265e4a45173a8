"""How alike two texts are, as in Cohen, Malloy and Nguyen's "Lazy Prices", and which sentences differ."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

_TOKEN = re.compile(r"[^\W\d_]+|(?:(?<!\w)[-−]|\()?\d+(?:[.,]\d+)*")
"""A word, or a figure with the minus or bracket that makes it negative."""


class Similarity(NamedTuple):
    cosine: float
    jaccard: float
    edit_similarity: float


class Change(NamedTuple):
    number: int
    """The sentence's place in its text, from 0."""
    only_figures: bool
    """The other text has the same words, with other figures."""


def similarity(one: Sequence[str], other: Sequence[str]) -> Similarity | None:
    """Compares two lists of words. Returns None if either is empty."""
    if not one or not other:
        return None
    left, right = Counter(one), Counter(other)
    shared = left.keys() & right.keys()
    squares = sum(n * n for n in left.values()) * sum(n * n for n in right.values())
    numbers = {word: number for number, word in enumerate(left | right)}
    return Similarity(
        sum(left[word] * right[word] for word in shared) / math.sqrt(squares),
        len(shared) / len(numbers),
        Levenshtein.normalized_similarity([numbers[word] for word in one], [numbers[word] for word in other]),
    )


def only_in(sentences: Sequence[str], others: Sequence[str]) -> list[Change]:
    """The sentences that the other text lacks. Order, repeats, case, spacing and punctuation do not count."""
    known = set(map(_tokens, others))
    known_words = set(map(_without_figures, known))
    return [
        Change(number, _without_figures(tokens) in known_words)
        for number, tokens in enumerate(map(_tokens, sentences))
        if tokens not in known
    ]


def _tokens(sentence: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(sentence.lower().replace("$", "")))


def _without_figures(tokens: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(token for token in tokens if not token[-1].isdigit())
