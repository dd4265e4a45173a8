"""The passages of a firm's previous report that its new report no longer has.

Firms copy most of their risk factors from year to year, so words show what is gone. No headings are needed.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints
from finlake.udfs.text.words import content_words
from finlake.udfs.topics.words import counts_of

_KEPT_SHARE, _SHARE_PER_SENTENCE = 0.7, 0.3
"""A sentence is kept if a new one has this share of its words. If it has 0.3 less, one whole sentence is lost."""
_MIN_WORDS, _USUAL_WORDS = 3, 15
_BLOCK_SENTENCES = 500


class Passage(NamedTuple):
    start: int
    end: int
    size: float
    """Roughly the number of sentences lost."""


def lost_passages(previous: Sequence[str], current: Sequence[str]) -> list[Passage]:
    """Each runs from the sentence `start` of the `previous` report to the one before `end`."""
    shares, words = _shares_kept(previous, current)
    weights = np.minimum(words / _USUAL_WORDS, 2) * (words >= _MIN_WORDS)
    return list(_runs(np.minimum((_KEPT_SHARE - shares) / _SHARE_PER_SENTENCE, 1) * weights))


def _shares_kept(previous: Sequence[str], current: Sequence[str]) -> tuple[Floats, Ints]:
    """For each previous sentence, the greatest share of its words in one current sentence, and its number of words.

    Words that are rare in the two reports count for more.
    """
    places: dict[str, int] = {}
    rows = [[places.setdefault(word, len(places)) for word, _, _ in content_words(t)] for t in (*previous, *current)]
    has_word = (counts_of(rows, len(places)) > 0).astype(np.float64)
    old, new = has_word[: len(previous)], has_word[len(previous) :].T.tocsr()
    weighted = old.multiply(np.log1p(len(rows) / has_word.sum(0))).tocsr()
    blocks = (weighted[first : first + _BLOCK_SENTENCES] for first in range(0, len(previous), _BLOCK_SENTENCES))
    shared = np.concatenate([(block @ new).toarray().max(1) for block in blocks])
    return shared / np.maximum(weighted.sum(1), 1e-9), old.sum(1)


def _runs(losses: Floats) -> Iterator[Passage]:
    """A run goes on while its sum is above 0, and is cut back to where that sum was greatest."""
    total, best = 0.0, Passage(0, 0, 0)
    for number, loss in enumerate(losses.tolist()):
        if total <= 0:
            if best.size:
                yield best
            total, best = 0, Passage(number, number, 0)
        if (total := total + loss) > best.size:
            best = Passage(best.start, number + 1, total)
    if best.size:
        yield best
