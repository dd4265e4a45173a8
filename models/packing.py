"""Texts as one run of tokens without padding, and the sums that make results of the network's rows.

Every output is a weighted sum of such rows. There is a row for each window, or for words a row for each piece.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from finlake.models.model import Pooling
from finlake.models.tokens import Ints, Tokenizer, Tokens, Windows, ranges, starts

Spans = Sequence[Sequence[tuple[int, int]]]
"""For each text, the first character of each wanted word and the one after its last."""


@dataclass(frozen=True)
class Packed:
    """Windows stand longest first, so that those of one length are neighbours."""

    ids: Ints
    positions: Ints
    """Of each token within its window."""
    lengths: Ints
    """Of each window, special tokens included."""
    picks: Ints
    """For each row, in rising order: the token that it is read from, or for a mean the window's first."""
    owners: Ints
    """For each row, the result that it adds to."""
    weights: NDArray[np.float32]
    texts: Ints
    """For each result, its text."""
    costs: Ints
    """For each text, its tokens."""


def pack(tokenizer: Tokenizer, pooling: Pooling, texts: Sequence[str], spans: Spans | None) -> Packed:
    tokens = tokenizer.encode(texts)
    cut = tokenizer.windows(tokens.lengths)
    lengths = cut.length + tokenizer.specials
    order = np.argsort(-lengths, kind="stable")
    places = np.empty_like(lengths)
    places[order] = starts(lengths[order])
    bodies = places + len(tokenizer.prefix)
    ids = np.empty(lengths.sum(), np.int64)
    ids[ranges(bodies, cut.length)] = tokens.ids[ranges(starts(tokens.lengths)[cut.text] + cut.start, cut.length)]
    for firsts, specials in ((places, tokenizer.prefix), (bodies + cut.length, tokenizer.suffix)):
        ids[firsts[:, None] + np.arange(len(specials))] = specials
    if pooling == "words":
        assert spans is not None
        of_text = np.repeat(np.arange(len(texts)), [len(each) for each in spans])
        owners, pieces = _pieces(tokens, texts, spans, of_text)
        window = _central_windows(tokenizer, cut, of_text[owners], pieces)
        picks, shares = bodies[window] + pieces - cut.start[window], np.ones_like(pieces)
    else:
        of_text, owners, picks = np.arange(len(texts)), cut.text, places
        shares = np.ones_like(lengths) if pooling == "first" else np.maximum(lengths, 1)
    weights = (shares / np.bincount(owners, shares)[owners]).astype(np.float32)
    # Without special tokens, an empty text has an empty window. Those stand last, and give no row.
    rising = np.argsort(picks, kind="stable")[: np.count_nonzero(picks < len(ids))]
    lengths, costs = lengths[order][: np.count_nonzero(lengths)], tokenizer.costs(tokens.lengths)
    positions = ranges(np.zeros_like(lengths), lengths)
    return Packed(ids, positions, lengths, picks[rising], owners[rising], weights[rising], of_text, costs)


def _pieces(tokens: Tokens, texts: Sequence[str], spans: Spans, of_text: Ints) -> tuple[Ints, Ints]:
    """Each token that shares a character with a span: the span's number, and the token's within its text."""
    assert tokens.offsets is not None
    # With the texts end to end, one search serves them all.
    bases = starts(np.array([len(text) + 1 for text in texts], np.int64))
    offsets = np.maximum.accumulate(tokens.offsets + np.repeat(bases, tokens.lengths)[:, None])
    wanted = np.array([span for each in spans for span in each], np.int64).reshape(-1, 2) + bases[of_text, None]
    first = np.searchsorted(offsets[:, 1], wanted[:, 0], "right")
    counts = np.maximum(np.searchsorted(offsets[:, 0], wanted[:, 1], "left") - first, 0)
    return np.repeat(np.arange(len(wanted)), counts), ranges(first - starts(tokens.lengths)[of_text], counts)


def _central_windows(tokenizer: Tokenizer, cut: Windows, texts: Ints, pieces: Ints) -> Ints:
    """For each piece, the window in which it is farthest from a cut."""
    overlap, counts = tokenizer.overlap or 0, np.bincount(cut.text)
    number = np.clip((pieces - overlap // 2) // (tokenizer.room - overlap), 0, counts[texts] - 1)
    return starts(counts)[texts] + number
