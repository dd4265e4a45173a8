"""The features ("views") of a term that each method uses. No view depends on which terms have which label."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from finlake.udfs.drift.groups import Floats
from finlake.udfs.firms.nearest import units
from finlake.udfs.terms.glossary import Glossary
from finlake.udfs.terms.names import expanded, head_phrase, inclusions, words_in
from finlake.udfs.terms.word_vectors import WordVectors, fit_word_vectors

Views = dict[str, Any]
"""Feature matrices by name, each with one row per term."""

_BUCKETS = 1 << 15


def save_views(
    labels: Sequence[str],
    terms: Sequence[str],
    glossary: Glossary,
    acronyms: dict[str, str],
    sentences: Sequence[str],
    seed: int,
    folder: Path,
) -> None:
    texts = [*glossary.texts(), *(expanded(term, acronyms) for term in (*labels, *terms))]
    counts = _counts(texts)
    idf = 1 + np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices, minlength=_BUCKETS)))
    np.savez(folder / "views.npz", idf=idf, **fit_word_vectors([*sentences, *texts], seed))
    known = {"labels": labels, "acronyms": acronyms, "glossary": glossary.statements}
    (folder / "views.json").write_text(json.dumps(known), encoding="utf-8")


class Viewer:
    def __init__(self, folder: Path) -> None:
        known = json.loads((folder / "views.json").read_bytes())
        self.labels: list[str] = known["labels"]
        self.acronyms: dict[str, str] = known["acronyms"]
        self._glossary = Glossary(known["glossary"])
        with np.load(folder / "views.npz") as saved:
            self._arrays = dict(saved)

    def views(self, terms: Sequence[str], encoded: Mapping[str, Floats]) -> Views:
        """`encoded` has the expanded terms' vectors by the `sentence`, `tuned` and `bert` encoders."""
        from scipy.sparse import hstack
        from sklearn.feature_extraction.text import HashingVectorizer
        from sklearn.preprocessing import normalize

        written = [expanded(term, self.acronyms) for term in terms]
        views: Views = WordVectors(self._arrays).of_terms(written)
        views |= {name: units(each) for name, each in encoded.items()}
        width = max(views["tuned"].shape[1], views["fasttext"].shape[1])
        views["tuned"] = sum(np.pad(views[n], ((0, 0), (0, width - views[n].shape[1]))) for n in ("tuned", "fasttext"))
        views["inclusion"] = np.maximum(inclusions(terms, self.labels), inclusions(written, self.labels))
        parts = [
            normalize(_counts(texts).multiply(self._arrays["idf"]))
            for texts in (written, list(map(self._glossary.described, written)))
        ]
        letters = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), n_features=_BUCKETS, alternate_sign=False)
        heads = [" ".join(head_phrase(words_in(term))[-1:]) for term in written]
        views["definitions"] = hstack([sum(parts), letters.transform(heads)], format="csr")
        return views


def _counts(texts: Sequence[str]) -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    options = {"tokenizer": words_in, "token_pattern": None, "ngram_range": (1, 2), "n_features": _BUCKETS}
    return HashingVectorizer(binary=True, norm=None, **options).transform(texts)
