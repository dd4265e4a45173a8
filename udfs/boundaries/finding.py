"""Builds the networks' inputs for training and inference, and turns their outputs into sentences and list items."""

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
"""A function that runs the named network on rows of token features."""
Labelled = tuple[Tokens, list[Segment]]

_CHUNK_TOKENS, _CONTEXT_TOKENS = 128, 24
"""The tagger reads a chunk at a time. The tokens at either end of a chunk are context, and their tags are dropped."""
_WINDOW_RADIUS = 7
_MAX_WINDOWS = 80_000
_FRAGMENT, _SENTENCE, _ITEM = range(3)
_MERGE_LOGIT_MARGIN = 2
"""Two segments are merged only if the logit of "fragment" leads by this much for each of them."""


def segments_in(texts: Sequence[Tokens], method: str, apply: Apply, is_staged: bool = True) -> list[list[Segment]]:
    if method == "tagger":
        tagged = _tagged([_chunks(each.cues) for each in texts], apply)
        kept = (each[:, _CONTEXT_TOKENS:-_CONTEXT_TOKENS].ravel() for each in tagged)
        return [repaired(tags[: len(each.cues)].tolist()) for each, tags in zip(texts, kept, strict=True)]
    found = []
    for each in texts:
        places = np.flatnonzero(each.may_bound)
        parts = (places[first : first + _MAX_WINDOWS] for first in range(0, len(places), _MAX_WINDOWS))
        tags = [apply("tags", _windows(each.cues, part)).argmax(1) for part in parts]
        segments = repaired(_filled(np.concatenate([places[:0], *tags]), places, len(each.cues)))
        found.append(_with_fragments_merged(each.cues, segments, apply) if is_staged and segments else segments)
    return found


def stretch_lessons(texts: Sequence[Labelled], random: np.random.Generator) -> tuple[Array, Array]:
    """Training examples for the tagger: all texts joined with padding, and cut at different places in each epoch."""
    rows = [np.column_stack([each.cues, tags_of(segments, len(each.cues))]) for each, segments in texts]
    joined = np.concatenate([np.pad(rows[n], ((0, _CONTEXT_TOKENS), (0, 0))) for n in random.permutation(len(rows))])
    lead = int(random.integers(_CHUNK_TOKENS))
    cut = np.pad(joined, ((lead, -(lead + len(joined)) % _CHUNK_TOKENS), (0, 0))).reshape(-1, _CHUNK_TOKENS, CUES + 1)
    return cut[..., :-1], cut[..., -1]


def window_lessons(texts: Sequence[Labelled], random: np.random.Generator) -> tuple[Array, Array]:
    share = _MAX_WINDOWS / sum(int(each.may_bound.sum()) for each, _ in texts)
    places = [np.flatnonzero(each.may_bound & (random.random(len(each.cues)) < share)) for each, _ in texts]
    pairs = list(zip(texts, places, strict=True))
    tags = [tags_of(segments, len(each.cues))[own] for (each, segments), own in pairs]
    return np.concatenate([_windows(each.cues, own) for (each, _), own in pairs]), np.concatenate(tags)


def segment_lessons(texts: Sequence[Labelled], random: np.random.Generator) -> tuple[Array, Array]:
    """Training examples: each labelled segment, and as a fragment its part before or after a random false boundary."""
    cues, classes = [], []
    for each, segments in texts:
        shown = [(first, last, _ITEM if is_item else _SENTENCE) for first, last, is_item in segments]
        for first, last, _ in segments:
            if len(cuts := np.flatnonzero(each.may_bound[first:last])):
                cut = first + int(random.choice(cuts))
                shown.append((first, cut, _FRAGMENT) if random.random() < 0.5 else (cut + 1, last, _FRAGMENT))
        cues.append(_ends(each.cues, shown))
        classes += [kind for *_, kind in shown]
    drawn = random.permutation(len(classes))[: _MAX_WINDOWS // 4]
    return np.concatenate(cues)[drawn], np.array(classes)[drawn]


def _tagged(texts: list[Array], apply: Apply) -> list[Array]:
    return np.split(apply("tags", np.concatenate(texts)), np.cumsum(list(map(len, texts)))[:-1]) if texts else []


def _chunks(cues: Array) -> Array:
    starts = np.arange(0, max(1, len(cues)), _CHUNK_TOKENS - 2 * _CONTEXT_TOKENS)
    return _at(cues, starts[:, None] + np.arange(_CHUNK_TOKENS) - _CONTEXT_TOKENS)


def _windows(cues: Array, places: Array) -> Array:
    return _at(cues, places[:, None] + np.arange(-_WINDOW_RADIUS, _WINDOW_RADIUS + 1))


def _ends(cues: Array, segments: Sequence[tuple[int, int, Any]]) -> Array:
    """Returns the features of the tokens around each segment's start, followed by those around its end."""
    bounds = np.array([(first, last) for first, last, _ in segments], np.int64).reshape(-1, 2, 1)
    return _at(cues, (bounds + np.array([range(-3, 6), range(-5, 4)])).reshape(len(bounds), 18))


def _at(cues: Array, places: Array) -> Array:
    padded = np.vstack([cues, np.zeros((1, CUES), cues.dtype)])
    return padded[np.where((places >= 0) & (places < len(cues)), places, -1)]


def _filled(tags: Array, places: Array, count: int) -> list[int]:
    """Expands the windows' tags to all tokens. Tokens that follow no start tag and precede no end tag are outside."""
    filled = np.full(count, O)
    filled[places] = tags
    parts = np.where(filled > ITEM_TAGS, filled - ITEM_TAGS, filled)
    bounds = np.flatnonzero(np.isin(parts, (B, E, S)))
    for start, end in zip([-1, *bounds], [*bounds, count], strict=True):
        if not (start >= 0 and parts[start] == B) and not (end < count and parts[end] == E):
            filled[start + 1 : end] = O
    found: list[int] = filled.tolist()
    return found


def _with_fragments_merged(cues: Array, segments: list[Segment], apply: Apply) -> list[Segment]:
    """The second stage of Khullar and others (2020): adjacent fragments are merged if together they look complete."""
    alone = apply("segments", _ends(cues, segments))
    pairs = [Segment(one.first, other.last, one.is_item) for one, other in pairwise(segments)]
    joined = apply("segments", _ends(cues, pairs)) if pairs else alone[:0]
    doubts, joint_doubts = (each[:, _FRAGMENT] - each[:, _SENTENCE:].max(1) for each in (alone, joined))
    mended: list[Segment] = []
    for number, each in enumerate(segments):
        is_next = number and segments[number - 1].last + 1 == each.first
        if is_next and min(doubts[number - 1 : number + 1]) > _MERGE_LOGIT_MARGIN and joint_doubts[number - 1] < 0:
            mended[-1] = mended[-1]._replace(last=each.last)
        else:
            mended.append(each._replace(is_item=bool(alone[number, _ITEM] > alone[number, _SENTENCE])))
    return mended
