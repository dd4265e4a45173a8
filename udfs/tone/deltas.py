"""Tone with and without non-GAAP sentences."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from finlake.udfs.tone.lexicon import Lexicon, stems_of

MODEL, EVERY_LEXICON = "model", "lexicons"
"""The scorers that are not the name of a lexicon."""


@dataclass(frozen=True)
class Sentence:
    text: str
    is_non_gaap: bool
    model_tone: float | None = None
    """P(positive) - P(negative)."""


@dataclass(frozen=True)
class Tones:
    scorer: str
    tone: float | None
    tone_without: float | None

    @property
    def delta(self) -> float | None:
        return None if self.tone is None or self.tone_without is None else self.tone_without - self.tone


def lexicon_tones(sentences: Sequence[Sentence], lexicons: Mapping[str, Lexicon]) -> Iterator[Tones]:
    if not lexicons:
        return
    plain = stems_of(" ".join(sentence.text for sentence in sentences if not sentence.is_non_gaap))
    everything = plain + stems_of(" ".join(sentence.text for sentence in sentences if sentence.is_non_gaap))
    for name, lexicon in lexicons.items():
        yield Tones(name, lexicon.tone(everything), lexicon.tone(plain))


def model_tones(sentences: Sequence[Sentence]) -> Tones:
    plain = [each.model_tone for each in sentences if not each.is_non_gaap]
    return Tones(MODEL, mean_tone([each.model_tone for each in sentences]), mean_tone(plain))


def mean_tone(scores: Sequence[float | None]) -> float | None:
    """None unless every sentence has a score."""
    # An exact sum gives the same bits in whatever order Spark delivers the rows.
    tones = [score for score in scores if score is not None]
    return math.fsum(tones) / len(tones) if tones and len(tones) == len(scores) else None
