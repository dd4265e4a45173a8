"""Converts spans to one tag per token, and tags back to spans with the repair rules of Singh (2020)."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from finlake.schemas.boundaries import ITEM_TAGS, B, E, I, O, S
from finlake.udfs.document import Span
from finlake.udfs.drift.groups import Ints


class Segment(NamedTuple):
    first: int
    last: int
    """The numbers of its first and last token."""
    is_item: bool


def segments_of(tokens: Ints, sentences: Iterable[Span], items: Iterable[Span]) -> list[Segment]:
    """Returns segments that do not overlap: an item ends before its first sub-item, and hides sentences inside it."""
    owners, kinds = np.full(len(tokens), -1), list[bool]()
    for is_item, spans in ((False, sentences), (True, items)):
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            owners[np.searchsorted(tokens[:, 1], start, "right") : np.searchsorted(tokens[:, 0], end)] = len(kinds)
            kinds.append(is_item)
    firsts = np.flatnonzero(np.diff(owners, prepend=-2))
    found: dict[int, Segment] = {}
    for first, end in pairwise([*firsts.tolist(), len(owners)]):
        if (owner := owners[first]) >= 0:
            found.setdefault(owner, Segment(first, end - 1, kinds[owner]))
    return list(found.values())


def tags_of(segments: Iterable[Segment], count: int) -> Ints:
    tags = np.full(count, O)
    for first, last, is_item in segments:
        tags[first : last + 1] = np.add([B, *[I] * (last - first - 1), E] if last > first else S, ITEM_TAGS * is_item)
    return tags


def repaired(tags: Sequence[int]) -> list[Segment]:
    """A segment without an end runs up to the next one, and one without a start begins after the last."""
    found: list[Segment] = []
    opened: Segment | None = None
    for place, tag in enumerate(tags):
        is_item, part = tag > ITEM_TAGS, tag - ITEM_TAGS * (tag > ITEM_TAGS)
        if opened and part in (B, S):
            found.append(opened)
            opened = None
        if part == O:
            continue
        opened = Segment(opened.first, place, opened.is_item) if opened else Segment(place, place, is_item)
        if part in (E, S):
            found.append(opened)
            opened = None
    return [*found, opened] if opened else found


def exact_f1(said: Iterable[Iterable[object]], truth: Iterable[Iterable[object]]) -> float:
    """The F1 of exact span matches, pooled over all texts. Each argument holds a collection of spans for each text."""
    pairs = [(set(ours), set(theirs)) for ours, theirs in zip(said, truth, strict=True)]
    total = sum(len(ours) + len(theirs) for ours, theirs in pairs)
    return 2 * sum(len(ours & theirs) for ours, theirs in pairs) / total if total else 1.0
