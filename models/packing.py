"""Packs texts into one array of tokens without padding, and records how to turn the network's output into results.

The network outputs a row for each window, or for each token of a requested word. A result is a weighted sum of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from finlake.models.model import Pooling
from finlake.models.tokens import Ints, Tokenizer, Tokens, Windows, ranges, starts

Spans = Sequence[Sequence[tuple[int, int]]]
"""For each text, the start offset and the exclusive end offset of each requested word."""


@dataclass(frozen=True)
class Packed:
    """The windows are sorted longest first, so that windows of equal length are adjacent."""

    ids: Ints
    positions: Ints
    """The position of each token within its window."""
    lengths: Ints
    """The length of each window, special tokens included."""
    picks: Ints
    """For each output row, in ascending order, the index of its token. For a mean this is the window's first token."""
    owners: Ints
    """For each output row, the index of the result that it is added to."""
    weights: NDArray[np.float32]
    texts: Ints
    """For each result, the index of its text."""
    costs: Ints
    """For each text, the number of tokens that pass through the model."""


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
    """For each token that overlaps a span, returns the span's index and the token's index within its text."""
    assert tokens.offsets is not None
    # Offsets are counted as if the texts were concatenated, so that one binary search covers all texts.
    bases = starts(np.array([len(text) + 1 for text in texts], np.int64))
    offsets = np.maximum.accumulate(tokens.offsets + np.repeat(bases, tokens.lengths)[:, None])
    wanted = np.array([span for each in spans for span in each], np.int64).reshape(-1, 2) + bases[of_text, None]
    first = np.searchsorted(offsets[:, 1], wanted[:, 0], "right")
    counts = np.maximum(np.searchsorted(offsets[:, 0], wanted[:, 1], "left") - first, 0)
    return np.repeat(np.arange(len(wanted)), counts), ranges(first - starts(tokens.lengths)[of_text], counts)


def _central_windows(tokenizer: Tokenizer, cut: Windows, texts: Ints, pieces: Ints) -> Ints:
    """For each token, returns the window in which the token is farthest from the window's edges."""
    overlap, counts = tokenizer.overlap or 0, np.bincount(cut.text)
    number = np.clip((pieces - overlap // 2) // (tokenizer.room - overlap), 0, counts[texts] - 1)
    return starts(counts)[texts] + number
