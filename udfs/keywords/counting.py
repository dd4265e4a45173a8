"""The counts behind exposure, risk and sentiment (Hassan, Hollander, van Lent and Tahoun)."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from finlake.errors import BadInput
from finlake.udfs.keywords.spelling import Places, Spelled, words_of
from finlake.udfs.keywords.terms import TermFinder, automaton, pattern_of

KINDS = ("risk", "positive", "negative")


@dataclass(frozen=True)
class Counted:
    words: int
    matches: list[tuple[int, str, int, int, int]]
    """In order: its sentence's number, its term, and the distinct words of each of the `KINDS` in its window."""


def risk_pattern(word: str) -> bytes:
    pattern, words = pattern_of(word), words_of(word)
    if len(words) != 1 or b"*" in pattern[:-1]:
        raise BadInput(f"{word!r} is not one word; words of risk are single words, and may end in *")
    return b" " + words[0] + (b"" if pattern.endswith(b"*") else b" ")


class ListedWords:
    """The words of risk, and the positive and negative ones. A word list's phrases are left out."""

    def __init__(self, risk: Iterable[str], positive: Collection[str] = (), negative: Collection[str] = ()) -> None:
        patterns = set(map(risk_pattern, risk))
        # A word that a shorter one with * covers would count twice.
        lists = [{each for each in patterns if patterns.isdisjoint(each[:size] for size in range(len(each)))}]
        for listed in (positive, negative):
            lists.append({b" %b " % words[0] for words in map(words_of, listed) if len(words) == 1})
        self._automaton = automaton([pattern for each in lists for pattern in sorted(each)])
        self._kinds = np.repeat(np.arange(len(KINDS)), list(map(len, lists)))

    def distinct_in(self, windows: Sequence[bytes]) -> Places:
        """For each run of words with a space at both ends, its number of distinct words of each of the `KINDS`."""
        entries, starts = self._find(b"".join(windows))
        owners = np.cumsum(list(map(len, windows))).searchsorted(starts, "right")
        _, first = np.unique(owners << 32 | entries, return_index=True)
        cells = owners[first] * len(KINDS) + self._kinds[entries[first]]
        return np.bincount(cells, minlength=len(windows) * len(KINDS)).reshape(-1, len(KINDS))

    def totals(self, sentences: Sequence[str]) -> dict[str, int]:
        """The number of `words`, and of those of each of the `KINDS`, wherever they stand."""
        text = Spelled(sentences)
        counts = np.bincount(self._kinds[self._find(text.words)[0]], minlength=len(KINDS))
        return {"words": len(text.word_starts), **dict(zip(KINDS, counts.tolist(), strict=True))}

    def _find(self, words: bytes) -> tuple[Places, Places]:
        found = self._automaton.find_matches_as_indexes(words, overlapping=True)
        entries, starts, _ = np.fromiter(chain.from_iterable(found), np.int64, 3 * len(found)).reshape(-1, 3).T
        return entries, starts


def counted(sentences: Sequence[str], finder: TermFinder, lists: ListedWords, window: int) -> Counted:
    """A match's window has its own words and `window` more on either side, in whichever of the sentences they stand."""
    text = Spelled(sentences)
    starts, ends, terms = list(zip(*finder.find(text.tokens), strict=True)) or ((), (), ())
    numbers, first, after = text.located(np.array(starts, np.int64), np.array(ends, np.int64))
    near = lists.distinct_in(text.between(first - window, after + window))
    return Counted(len(text.word_starts), list(zip(numbers.tolist(), terms, *near.T.tolist(), strict=True)))
