"""Latent semantic analysis: tf-idf with logarithmic counts, and an exact SVD computed from the texts' Gram matrix.

`lsa` is the textbook form, on single words. `blend` brings firms of one industry closer. It uses stems and pairs of
stems, adds the risk factors, discounts names, favours the terms that similar firms share, subtracts the mean text, and
moves each vector towards the nearest other firms. Dimensions that the fitted texts leave unused hold a sketch of what
those texts cannot express, so that a model with a short past still tells new firms apart.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from finlake.udfs.drift.groups import Floats, Ints, sums_by
from finlake.udfs.firms.nearest import units
from finlake.udfs.firms.terms import (
    FIRST_PAIR,
    coherence,
    column_blocks,
    shared_terms,
    stem_counts,
    weighted,
    word_counts,
)

_NEIGHBOURS = 10
_PULL_DAMPING = 0.3
_FIRMS_FOR_FULL_PULL = 100
_THEME_SKETCH_WEIGHT = 0.25
_FILE = "lsa.npz"


@dataclass(frozen=True)
class Blend:
    """The choices that `benchmarks.peer_methods` compares."""

    name_weight: float = 0.1
    pair_weight: float = 0.3
    coherence_power: float = 0.5
    pull: float = 1.0


BLEND = Blend()
BLEND_FOR_CALLS = Blend(name_weight=1.0, pair_weight=0.5)
"""In a call, names do tell the trade: each analyst follows one industry."""


@dataclass(frozen=True)
class LsaTrainer:
    STORED_NAME = "LsaTrainer"

    is_blend: bool
    dimensions: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        """Each row has a `doc_id`, `firm`, `text` and `risks`, which is None for a call and may be empty for a 10-K."""
        from scipy.sparse import vstack

        if len(rows := rows.sort_by("doc_id")) < 3:
            return None
        blend = (BLEND_FOR_CALLS if rows["risks"].null_count == len(rows) else BLEND) if self.is_blend else None
        name_weight = blend.name_weight if blend else None
        texts = zip(rows["text"].to_pylist(), rows["risks"].to_pylist(), strict=True)
        counts = vstack([_counts(text, risks, name_weight) for text, risks in texts], "csr")
        dimensions = fit(counts, rows["firm"].to_pylist(), self.dimensions, blend, folder)
        return {"documents": len(rows), "dimensions": dimensions} if dimensions else None


def fit(counts: Any, firms: list[str], dimensions: int, blend: Blend | None, folder: Path) -> int:
    """Saves a model and returns the length of its vectors, or 0 if nothing tells the texts apart."""
    from sklearn.preprocessing import normalize

    terms, weights = shared_terms(counts)
    if not len(terms):
        return 0
    names, of_row = np.unique(np.array(firms), return_inverse=True)
    if blend:
        weights *= np.where(terms < FIRST_PAIR, 1, blend.pair_weight)
        rows = normalize(weighted(counts, terms, weights))
        weights *= coherence(rows, _cosines_to_other_firms(rows, of_row)) ** blend.coherence_power
    rows = normalize(weighted(counts, terms, weights))
    products = _products(rows)
    means = products.mean(0)
    squares, axes = np.linalg.eigh(_centred(products, means) if blend else products)
    if not (rank := min(dimensions, int((squares > 1e-5).sum()))):
        return 0
    lengths, axes = np.sqrt(squares[::-1][:rank]), axes[:, ::-1][:, :rank]
    axes = axes * np.sign(axes[np.abs(axes).argmax(0), np.arange(rank)])  # a sign is arbitrary, and must not vary
    postings = rows.T.tocsr()
    saved: dict[str, Any] = {name: getattr(postings, name) for name in ("data", "indices", "indptr")}
    saved |= {"terms": terms, "weights": weights, "basis": axes / lengths, "is_blend": bool(blend)}
    if blend:
        saved |= {
            "name_weight": blend.name_weight,
            "means": means,
            "firms": names,
            "centres": units(sums_by(of_row, units(axes * lengths))),
            "pull": blend.pull * min(1, len(names) / _FIRMS_FOR_FULL_PULL),  # among few firms, the nearest are not near
            "sketches": np.array([_sketch(terms[row.indices], row.data, dimensions - rank) for row in rows]),
            "new_word_weight": np.sqrt(np.mean(weights[terms < FIRST_PAIR] ** 2)),
        }
    np.savez(folder / _FILE, **saved)
    return dimensions if blend else rank


class Lsa:
    def __init__(self, folder: Path) -> None:
        from scipy.sparse import csr_array

        with np.load(folder / _FILE) as saved:
            self._saved = dict(saved)
        parts = tuple(self._saved[name] for name in ("data", "indices", "indptr"))
        self._postings = csr_array(parts, (len(self._saved["terms"]), len(self._saved["basis"])))
        self._is_blend = bool(self._saved["is_blend"])
        self._name_weight = float(self._saved["name_weight"]) if self._is_blend else None

    def of_firm(self, firm: str, text: str, risks: str | None) -> Floats | None:
        """Returns the firm's vector, or None if the model knows none of the text's words."""
        return self.of_counts(firm, _counts(text, risks, self._name_weight))

    def of_counts(self, firm: str, counts: Any) -> Floats | None:
        """As `of_firm`, for a text whose terms are already counted."""
        vector = self._vector(counts, is_centred=self._is_blend)
        if vector is None or not self._is_blend:
            return vector
        centres = self._saved["centres"]
        cosines = np.where(self._saved["firms"] == firm, 0, np.maximum(0, centres @ vector[: centres.shape[1]]))
        closest = np.argsort(-cosines, kind="stable")[:_NEIGHBOURS]
        shares = cosines[closest] ** 2 / (_PULL_DAMPING + (cosines[closest] ** 2).sum())
        vector[: centres.shape[1]] += self._saved["pull"] * shares @ centres[closest]
        return units(vector)

    def of_theme(self, text: str) -> Floats | None:
        """A theme is not centred, even for `blend`: the subtracted mean would outweigh its few words."""
        counts = _counts(text.lower(), None, self._name_weight)
        return self._vector(counts, is_centred=False, sketch_weight=_THEME_SKETCH_WEIGHT)

    def _vector(self, counts: Any, is_centred: bool, sketch_weight: float = 1) -> Floats | None:
        """The projection on the fitted axes, followed for `blend` by a sketch of what the projection loses."""
        saved = self._saved
        row = weighted(counts, saved["terms"], saved["weights"])
        if not (length := float(np.linalg.norm(row.data))):
            return None
        products = (row @ self._postings).toarray()[0].astype(np.float64) / length
        projection = (_centred(products, saved["means"]) if is_centred else products) @ saved["basis"]
        if not self._is_blend or not (spare := saved["sketches"].shape[1]):
            return units(projection)
        known = saved["terms"][row.indices]
        is_new = (counts.indices < FIRST_PAIR) & ~np.isin(counts.indices, known)
        new_words = _sketch(counts.indices[is_new], counts.data[is_new], spare) * saved["new_word_weight"]
        whole = (_sketch(known, row.data, spare) + new_words) / length
        mean = saved["sketches"].mean(0) if is_centred else 0
        rest = whole - mean - saved["basis"] @ projection @ saved["sketches"]
        sketch_weight *= np.sqrt(spare / (spare + len(projection)))  # a short sketch is mostly noise
        return units(np.concatenate([projection, sketch_weight * rest]))


def _counts(text: str, risks: str | None, name_weight: float | None) -> Any:
    """Only `blend` has a `name_weight`."""
    return word_counts(text) if name_weight is None else stem_counts([text, risks or ""], name_weight)


def _products(rows: Any, precision: type = np.float64) -> Floats:
    """The Gram matrix."""
    products = np.zeros((rows.shape[0],) * 2)
    for block in column_blocks(rows, precision):
        products += block @ block.T
    return products


def _centred(products: Floats, means: Floats) -> Floats:
    """The dot products as they would be if the mean of the training texts were subtracted from every text."""
    centred: Floats = products - products.mean(-1, keepdims=True) - means + means.mean()
    return centred


def _cosines_to_other_firms(rows: Any, firms: Ints) -> Floats:
    """The cosines of the centred texts, with -inf for two texts of one firm."""
    products = _products(rows, np.float32)  # twice as fast, and enough to rank by
    products = _centred(products, products.mean(0))
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return np.where(firms[:, None] == firms, -np.inf, products / lengths / lengths[:, None])


def _sketch(terms: Ints, values: Floats, width: int) -> Floats:
    """A count sketch, which keeps dot products on average: a term's hash chooses its dimension and its sign."""
    if not width:
        return np.zeros(0)
    quotients, dimensions = np.divmod(terms, width)
    return np.bincount(dimensions, np.where(quotients % 2, values, -values), width).astype(np.float64)
