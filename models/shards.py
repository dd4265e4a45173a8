"""A Parquet file of texts in, a Parquet file of scores out."""

import hashlib
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from finlake.models.classifier import Classifier
from finlake.models.model import CLASSES, Model


class ShardScorer:
    def __init__(self, model: Model, batch_tokens: int | None, threads: int) -> None:
        torch.set_num_threads(threads)
        self._classifier = Classifier(model, batch_tokens)

    def score(self, shard: Path, results: Path) -> int:
        """The result is named after its texts and appears whole or not at all, so a retry is harmless."""
        texts = pq.ParquetFile(shard).read()
        scores = self._classifier.score(texts["text"].to_pylist())
        columns = {name: pa.array(scores.get(name, [None] * len(texts)), pa.float64()) for name in CLASSES}
        name = hashlib.sha256(b"".join(texts["text_hash"].to_pylist())).hexdigest()[:32]
        draft = results / f".{uuid.uuid4().hex}"
        pq.write_table(pa.table({"text_hash": texts["text_hash"], **columns}), draft)
        draft.replace(results / f"{name}.parquet")
        return len(texts)
