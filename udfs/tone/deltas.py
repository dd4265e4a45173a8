"""Tone with and without non-GAAP sentences."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from finlake.udfs.tone.lexicon import Lexicon, stems_of_sentences

MODEL, EVERY_LEXICON = "model", "lexicons"
"""The scorers that are not the name of a lexicon."""


class Sentence(NamedTuple):
    text: str
    is_non_gaap: bool
    model_tone: float | None = None
    """P(positive) - P(negative)."""
    model: str | None = None


@dataclass(frozen=True)
class Tones:
    scorer: str
    tone: float | None
    tone_without: float | None

    @property
    def delta(self) -> float | None:
        return None if self.tone is None or self.tone_without is None else self.tone_without - self.tone


class LexiconScores:
    """Counts the words of a document's sentences once, and then gives the tone of any group of them.

    A lexicon is None if it did not exist on the document's day, and then its tones are None.
    """

    def __init__(self, sentences: Sequence[Sentence], lexicons: Mapping[str, Lexicon | None]) -> None:
        stems = stems_of_sentences([sentence.text for sentence in sentences] if lexicons else [])
        self._sentences, self._lengths, self._names = sentences, stems.lengths, list(lexicons)
        self._balances = {name: lexicon.balances(stems) for name, lexicon in lexicons.items() if lexicon}

    def tones(self, group: Sequence[int]) -> Iterator[Tones]:
        """Each lexicon's tone for the sentences with these numbers."""
        plain = [number for number in group if not self._sentences[number].is_non_gaap]
        for name in self._names:
            yield Tones(name, self._tone(name, list(group)), self._tone(name, plain))

    def _tone(self, name: str, group: list[int]) -> float | None:
        """(positive - negative) / N, or None where no word is left to count."""
        stems = int(self._lengths[group].sum())
        return int(self._balances[name][group].sum()) / stems if stems and name in self._balances else None


def model_tones(sentences: Sequence[Sentence]) -> Tones:
    plain = [each.model_tone for each in sentences if not each.is_non_gaap]
    return Tones(MODEL, mean_tone([each.model_tone for each in sentences]), mean_tone(plain))


def mean_tone(scores: Sequence[float | None]) -> float | None:
    """None unless every sentence has a score."""
    # An exact sum gives the same bits in whatever order Spark delivers the rows.
    tones = [score for score in scores if score is not None]
    return math.fsum(tones) / len(tones) if tones and len(tones) == len(scores) else None
