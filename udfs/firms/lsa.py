"""Latent semantic analysis: tf-idf with logarithmic counts, and an exact SVD computed from the texts' Gram matrix.

`lsa` is the textbook form, on single words. `blend` brings firms of one industry closer: it uses stems and stem
bigrams, adds the risk factors, subtracts the mean text, and moves each vector towards the nearest other firms.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from finlake.udfs.drift.groups import Floats, sums_by
from finlake.udfs.firms.nearest import units
from finlake.udfs.tone.lexicon import STEMMER, STOP_WORDS

_WORD = re.compile(r"[^\W\d_]{2,}")
_HASH_BUCKETS = 1 << 24
_MAX_TERMS = 100_000
_NEIGHBOURS = 3
_FILE = "lsa.npz"


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@dataclass(frozen=True)
class LsaTrainer:
    STORED_NAME = "LsaTrainer"

    is_blend: bool
    dimensions: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        """Each row has a `doc_id`, `firm`, `text` and `risks`."""
        rows = rows.sort_by("doc_id")
        counts = _counts(rows["text"].to_pylist(), rows["risks"].to_pylist(), self.is_blend)
        terms, frequency = np.unique(counts.indices, return_counts=True)
        commonest = np.argsort(-frequency, kind="stable")[:_MAX_TERMS]
        kept = np.sort(commonest[frequency[commonest] >= 2])  # a term in only one text links no texts
        terms, idf = terms[kept], 1 + np.log((1 + len(rows)) / (1 + frequency[kept]))
        if len(rows) < 3 or not len(terms):
            return None
        weights = _weighted(counts, terms, idf)
        products = _products(weights)
        means = products.mean(0) * self.is_blend
        squares, axes = np.linalg.eigh(_centred(products, means) if self.is_blend else products)
        if not (rank := min(self.dimensions, int((squares > 1e-5).sum()))):
            return None
        lengths, axes = np.sqrt(squares[::-1][:rank]), axes[:, ::-1][:, :rank]
        axes = axes * np.sign(axes[np.abs(axes).argmax(0), np.arange(rank)])  # a sign is arbitrary, and must not vary
        firms, of_row = np.unique(np.array(rows["firm"].to_pylist()), return_inverse=True)
        centres = sums_by(of_row, units(axes * lengths))
        postings = weights.T.tocsr()
        saved: dict[str, Any] = {name: getattr(postings, name) for name in ("data", "indices", "indptr")}
        saved |= {"terms": terms, "idf": idf, "means": means, "basis": axes / lengths, "is_blend": self.is_blend}
        np.savez(folder / _FILE, firms=firms, centres=units(centres), **saved)
        return {"documents": len(rows), "dimensions": rank}


class Lsa:
    def __init__(self, folder: Path) -> None:
        from scipy.sparse import csr_array

        with np.load(folder / _FILE) as saved:
            self._saved = dict(saved)
        parts = tuple(self._saved[name] for name in ("data", "indices", "indptr"))
        self._postings = csr_array(parts, (len(self._saved["terms"]), len(self._saved["basis"])))
        self._is_blend = bool(self._saved["is_blend"])

    def of_firm(self, firm: str, text: str, risks: str | None) -> Floats | None:
        """Returns the firm's vector, or None if the model knows none of the text's words."""
        if not (products := self._products(text, risks)).any():
            return None
        if not self._is_blend:
            return units(products @ self._saved["basis"])
        vector = units(_centred(products, self._saved["means"]) @ self._saved["basis"])
        cosines = np.where(self._saved["firms"] == firm, 0, np.maximum(0, self._saved["centres"] @ vector))
        closest = np.argsort(-cosines, kind="stable")[:_NEIGHBOURS]
        return units(vector + cosines[closest] @ self._saved["centres"][closest])

    def of_theme(self, text: str) -> Floats | None:
        """A theme is not centred, even for `blend`: the subtracted mean would outweigh its few words."""
        products = self._products(text, None)
        return units(products @ self._saved["basis"]) if products.any() else None

    def _products(self, text: str, risks: str | None) -> Floats:
        counts = _counts([text], [risks], self._is_blend)
        weights = _weighted(counts, self._saved["terms"], self._saved["idf"])
        products: Floats = (weights @ self._postings).toarray()[0].astype(np.float64)
        return products


def _counts(texts: list[str], risks: list[str | None], is_blend: bool) -> Any:
    """Counts terms by their hashes, so that a vocabulary of millions of terms is never held in memory."""
    from sklearn.feature_extraction import FeatureHasher

    def terms(text: str, further: str | None) -> list[str]:
        words = [word for word in words_of(f"{text} {further or ''}" if is_blend else text) if word not in STOP_WORDS]
        stems = STEMMER.stemWords(words) if is_blend else words
        return [*stems, *map(" ".join, pairwise(stems))] if is_blend else words

    hasher = FeatureHasher(_HASH_BUCKETS, input_type="string", dtype=np.float32, alternate_sign=False)
    return hasher.transform(map(terms, texts, risks))


def _weighted(counts: Any, terms: Floats, idf: Floats) -> Any:
    """Rows of length 1, with a column for each of the terms."""
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize

    cells = counts.tocoo()
    place = np.minimum(np.searchsorted(terms, cells.col), len(terms) - 1)
    is_known = terms[place] == cells.col
    values = ((1 + np.log(cells.data)) * idf[place]).astype(np.float32)
    return normalize(
        csr_array((values[is_known], (cells.row[is_known], place[is_known])), (cells.shape[0], len(terms)))
    )


def _products(weights: Any) -> Floats:
    """The Gram matrix, summed over dense blocks of columns. Common terms make a sparse product far slower."""
    columns, products = weights.tocsc(), np.zeros((weights.shape[0],) * 2)
    for first in range(0, weights.shape[1], 4096):
        block = columns[:, first : first + 4096].toarray().astype(np.float64)
        products += block @ block.T
    return products


def _centred(products: Floats, means: Floats) -> Floats:
    """The dot products as they would be if the mean of the training texts were subtracted from every text."""
    centred: Floats = products - products.mean(-1, keepdims=True) - means + means.mean()
    return centred
