"""What a network is shown of a text, in training and in use, and the segments that come of its answers."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from finlake.schemas.boundaries import CUES, ITEM_TAGS, B, E, O, S
from finlake.udfs.boundaries.cues import Tokens
from finlake.udfs.boundaries.tags import Segment, repaired, tags_of

Array = NDArray[Any]
Apply = Callable[[str, Array], Array]
"""Gives the named network's answer to each row of cues."""
Labelled = tuple[Tokens, list[Segment]]

_STRETCH, _MARGIN = 128, 24
"""Tokens that the tagger reads at a time, and those of them at either end that are only context."""
_REACH = 7
_MOST_WINDOWS = 80_000
_FORMLESS, _SENTENCE, _ITEM = range(3)
_SURELY = 2
"""The logits by which a segment must seem formless before it is joined to another."""


def segments_in(texts: Sequence[Tokens], method: str, apply: Apply, is_staged: bool = True) -> list[list[Segment]]:
    if method == "tagger":
        tagged = _answers([_stretches(each.cues) for each in texts], "tags", apply)
        kept = (each[:, _MARGIN:-_MARGIN].ravel() for each in tagged)
        return [repaired(tags[: len(each.cues)].tolist()) for each, tags in zip(texts, kept, strict=True)]
    found = []
    for each in texts:
        places = np.flatnonzero(each.may_bound)
        parts = (places[first : first + _MOST_WINDOWS] for first in range(0, len(places), _MOST_WINDOWS))
        tags = [apply("tags", _windows(each.cues, part)).argmax(1) for part in parts]
        segments = repaired(_filled(np.concatenate([places[:0], *tags]), places, len(each.cues)))
        found.append(_mended(each.cues, segments, apply) if is_staged and segments else segments)
    return found


def stretch_lessons(texts: Sequence[Labelled], random: np.random.Generator) -> tuple[Array, Array]:
    """All texts end to end, with padding between them, cut at other places in each epoch."""
    rows = [np.column_stack([each.cues, tags_of(segments, len(each.cues))]) for each, segments in texts]
    joined = np.concatenate([np.pad(rows[n], ((0, _MARGIN), (0, 0))) for n in random.permutation(len(rows))])
    lead = int(random.integers(_STRETCH))
    cut = np.pad(joined, ((lead, -(lead + len(joined)) % _STRETCH), (0, 0))).reshape(-1, _STRETCH, CUES + 1)
    return cut[..., :-1], cut[..., -1]


def window_lessons(texts: Sequence[Labelled], random: np.random.Generator) -> tuple[Array, Array]:
    share = _MOST_WINDOWS / sum(int(each.may_bound.sum()) for each, _ in texts)
    places = [np.flatnonzero(each.may_bound & (random.random(len(each.cues)) < share)) for each, _ in texts]
    pairs = list(zip(texts, places, strict=True))
    tags = [tags_of(segments, len(each.cues))[own] for (each, segments), own in pairs]
    return np.concatenate([_windows(each.cues, own) for (each, _), own in pairs]), np.concatenate(tags)


def segment_lessons(texts: Sequence[Labelled], random: np.random.Generator) -> tuple[Array, Array]:
    """Each labelled segment, and as a formless one its part before or after some place that might have been a bound."""
    cues, classes = [], []
    for each, segments in texts:
        shown = [(first, last, _ITEM if is_item else _SENTENCE) for first, last, is_item in segments]
        for first, last, _ in segments:
            if len(cuts := np.flatnonzero(each.may_bound[first:last])):
                cut = first + int(random.choice(cuts))
                shown.append((first, cut, _FORMLESS) if random.random() < 0.5 else (cut + 1, last, _FORMLESS))
        cues.append(_ends(each.cues, shown))
        classes += [kind for *_, kind in shown]
    drawn = random.permutation(len(classes))[: _MOST_WINDOWS // 4]
    return np.concatenate(cues)[drawn], np.array(classes)[drawn]


def _answers(texts: list[Array], name: str, apply: Apply) -> list[Array]:
    return np.split(apply(name, np.concatenate(texts)), np.cumsum(list(map(len, texts)))[:-1]) if texts else []


def _stretches(cues: Array) -> Array:
    starts = np.arange(0, max(1, len(cues)), _STRETCH - 2 * _MARGIN)
    return _at(cues, starts[:, None] + np.arange(_STRETCH) - _MARGIN)


def _windows(cues: Array, places: Array) -> Array:
    return _at(cues, places[:, None] + np.arange(-_REACH, _REACH + 1))


def _ends(cues: Array, segments: Sequence[tuple[int, int, Any]]) -> Array:
    """The tokens about each segment's start, and then those about its end."""
    bounds = np.array([(first, last) for first, last, _ in segments], np.int64).reshape(-1, 2, 1)
    return _at(cues, (bounds + np.array([range(-3, 6), range(-5, 4)])).reshape(len(bounds), 18))


def _at(cues: Array, places: Array) -> Array:
    padded = np.vstack([cues, np.zeros((1, CUES), cues.dtype)])
    return padded[np.where((places >= 0) & (places < len(cues)), places, -1)]


def _filled(tags: Array, places: Array, count: int) -> list[int]:
    """A window cannot see which span it is in, so nothing is inside one that has neither start nor end."""
    filled = np.full(count, O)
    filled[places] = tags
    parts = np.where(filled > ITEM_TAGS, filled - ITEM_TAGS, filled)
    bounds = np.flatnonzero(np.isin(parts, (B, E, S)))
    for start, end in zip([-1, *bounds], [*bounds, count], strict=True):
        if not (start >= 0 and parts[start] == B) and not (end < count and parts[end] == E):
            filled[start + 1 : end] = O
    found: list[int] = filled.tolist()
    return found


def _mended(cues: Array, segments: list[Segment], apply: Apply) -> list[Segment]:
    """The second stage of Khullar and others (2020): a formless segment joins a neighbour if the two have form."""
    alone = apply("segments", _ends(cues, segments))
    pairs = [Segment(one.first, other.last, one.is_item) for one, other in pairwise(segments)]
    joined = apply("segments", _ends(cues, pairs)) if pairs else alone[:0]
    doubts, joint_doubts = (each[:, _FORMLESS] - each[:, _SENTENCE:].max(1) for each in (alone, joined))
    mended: list[Segment] = []
    for number, each in enumerate(segments):
        is_next = number and segments[number - 1].last + 1 == each.first
        if is_next and min(doubts[number - 1 : number + 1]) > _SURELY and joint_doubts[number - 1] < 0:
            mended[-1] = mended[-1]._replace(last=each.last)
        else:
            mended.append(each._replace(is_item=bool(alone[number, _ITEM] > alone[number, _SENTENCE])))
    return mended
