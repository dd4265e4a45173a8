"""The tokens of many texts as arrays, so that counting them takes no Python step for each token."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Tokens:
    vocabulary: list[str]
    numbers: Counts
    """Each token's place in `vocabulary`, in one text after another."""
    bounds: Counts
    """Text `n` has the tokens from `bounds[n]` up to `bounds[n + 1]`."""

    @property
    def lengths(self) -> Counts:
        return np.diff(self.bounds)

    def each(self, function: Callable[[str], int]) -> Counts:
        """The function's value for each token. It is called once for each distinct one."""
        return np.fromiter(map(function, self.vocabulary), np.int64, len(self.vocabulary))[self.numbers]

    def totals(self, values: Counts | NDArray[np.bool_]) -> Counts:
        """From a value for each token, the sum for each text."""
        return np.diff(np.concatenate([[0], np.cumsum(values)])[self.bounds])

    def places(self) -> Counts:
        """For each token, how many stand before it in its text."""
        return np.arange(len(self.numbers)) - np.repeat(self.bounds[:-1], self.lengths)

    def where(self, test: Callable[[str], bool]) -> Self:
        """The same texts, with only the tokens that pass the test."""
        is_kept = self.each(test) > 0
        bounds = np.concatenate([[0], np.cumsum(self.totals(is_kept))])
        return type(self)(self.vocabulary, self.numbers[is_kept], bounds)

    def of(self, texts: range) -> Counts:
        """The `numbers` of some texts that follow one another."""
        return self.numbers[self.bounds[texts.start] : self.bounds[texts.stop]]

    def keys(self) -> list[bytes]:
        """A key for each text. Two are equal if their texts have the same tokens in the same order."""
        data = self.numbers.tobytes()
        return [data[start:end] for start, end in pairwise((self.bounds * self.numbers.itemsize).tolist())]


class Tokenizer:
    """Gives the tokens that `split` finds in each of many texts, several times as fast as calling it on each.

    Prose repeats its words, so the texts are cut at their spaces, and `split` is called once for each distinct piece.
    Its rules must not reach across a space, except in texts that match `uncut`, a pattern in RE2's syntax.
    """

    def __init__(self, split: Callable[[str], list[str]], uncut: str = "") -> None:
        self._split, self._uncut = lru_cache(maxsize=1 << 17)(split), uncut

    def __call__(self, texts: Sequence[str]) -> Tokens:
        pieces = self._pieces(pa.array(texts, pa.string()))
        distinct = pieces.flatten().dictionary_encode()
        found = pa.array(list(map(self._split, distinct.dictionary.to_pylist())), pa.list_(pa.string()))
        numbered = found.flatten().dictionary_encode()
        by_piece = pa.ListArray.from_arrays(found.offsets, numbered.indices).take(distinct.indices)
        numbers, bounds = by_piece.flatten(), by_piece.offsets.take(pieces.offsets)
        return Tokens(numbered.dictionary.to_pylist(), *(np.asarray(each, np.int64) for each in (numbers, bounds)))

    def _pieces(self, texts: pa.StringArray) -> pa.ListArray:
        pieces = pc.ascii_split_whitespace(texts)
        if not self._uncut:
            return pieces
        whole = pa.ListArray.from_arrays(np.arange(len(texts) + 1, dtype=np.int32), texts)
        return pc.if_else(pc.match_substring_regex(texts, self._uncut), whole, pieces)
