"""Splits a text into tokens with hashed features ("cues"): spelling, layout, and the rule-based splitter's result."""

import re
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from finlake.schemas.boundaries import BUCKETS, CUES
from finlake.udfs.drift.groups import Ints
from finlake.udfs.pdf.markers import readings
from finlake.udfs.text.sentences import loose_sentences

_TOKEN = re.compile(r"[^\W_]+|\S")
_LINE = re.compile(r"[^\r\n]+")
_NEXT_WORD = re.compile(r"\S{1,12}")


@dataclass(frozen=True)
class Tokens:
    spans: Ints
    cues: NDArray[np.int32]
    may_bound: NDArray[np.bool_]
    """Whether each token could start or end a segment: it is punctuation, or is next to punctuation or a line break."""


def tokens_of(text: str) -> Tokens:
    """FinSBD-2's systems encode indentation as extra tokens. Here it is a feature of the line's first token."""
    found, ruled = list(_TOKEN.finditer(text)), loose_sentences(text, 0, len(text))
    firsts, lasts = {start for start, _ in ruled}, {end for _, end in ruled}
    edges = [0, *(bound for each in found for bound in each.span()), len(text)]
    gaps = [_gap(text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    gaps[0] = gaps[-1] = "edge"
    lines, line, depth = _LINE.finditer(text), None, 0
    cues, is_mark = np.zeros((len(found), CUES), np.int32), np.zeros(len(found), bool)
    for number, token in enumerate(found):
        while not line or line.end() <= token.start():
            line, depth = next(lines), 0
            about = f"{min(len(line[0]).bit_length(), 9)} {line[0].isupper()} {line[0].istitle()}"
            about += _shape(line[0].rstrip()[-1:])
        word, before, after = token[0], gaps[number], gaps[number + 1]
        depth = max(0, depth + (word in "([") - (word in ")]"))
        is_marker = before not in ("", " ") and bool(
            (first := _NEXT_WORD.match(text, token.start())) and readings(first[0])
        )
        layout = (before, after, about, str(is_marker), str(min(depth, 2)), f"{_shape(word)} {before}|{after}")
        rules = f"{token.start() in firsts} {token.end() in lasts}"
        cues[number] = [*_spelling(word), *map(_hashed, range(4, CUES), (*layout, rules))]
        is_mark[number] = not word.isalnum() or len(before + after) > 2 or token.start() in firsts
    beside = np.convolve(is_mark, [1, 1, 1])[1:-1] > 0 if found else is_mark
    return Tokens(np.array([each.span() for each in found], np.int64).reshape(-1, 2), cues, beside)


def _gap(space: str) -> str:
    *above, indent = space.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not above:
        return "tab" if "\t" in space else "wide" if len(space) > 1 else " " * len(space)
    return f"break {min(len(above), 3)} {min(len(indent.expandtabs(4)).bit_length(), 4)}"


@lru_cache(maxsize=1 << 16)
def _spelling(word: str) -> tuple[int, ...]:
    """The prefix, suffix and shape replace the papers' character-level network and part-of-speech tags."""
    lower = re.sub(r"\d", "0", word.lower())
    return tuple(map(_hashed, range(4), (lower, lower[:3], lower[-3:], f"{_shape(word)} {min(len(word), 6)}")))


@lru_cache(maxsize=1 << 16)
def _shape(word: str) -> str:
    kinds = ("A" if each.isupper() else "a" if each.isalpha() else "0" if each.isdigit() else each for each in word)
    return "".join(dict.fromkeys(kinds))


@lru_cache(maxsize=1 << 16)
def _hashed(kind: int, value: str) -> int:
    """Returns a bucket from 1 upwards, because 0 stands for padding."""
    return zlib.crc32(f"{kind} {value}".encode(errors="replace")) % (BUCKETS - 1) + 1
