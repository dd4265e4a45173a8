"""The fitted embeddings that need no neural encoder."""

from functools import lru_cache
from pathlib import Path

from finlake.udfs.firms.doc2vec import Doc2Vec
from finlake.udfs.firms.lsa import Lsa

CLASSIC_METHODS = ("blend", "lsa", "doc2vec")


@lru_cache(maxsize=len(CLASSIC_METHODS))
def embedder(method: str, folder: Path) -> Lsa | Doc2Vec:
    return Doc2Vec(folder) if method == "doc2vec" else Lsa(folder)
