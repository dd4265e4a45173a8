"""Encodes a shard, which is a folder of Parquet files with texts, and writes the vectors as a Parquet file."""

import hashlib
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch

from finlake.models.encoder import Encoded, Encoder
from finlake.models.loading import on_disk
from finlake.models.model import Model
from finlake.models.numerals import NumeralEncoder
from finlake.models.packing import Packed, Spans
from finlake.store.paths import AnyPath, files_under, read_parquet, remove_files, write_whole

_CRASHES_BEFORE_ONE_BY_ONE = 2
"""After one crash a shard is retried with smaller batches. After two, its texts go one by one to find the cause."""


class ShardEncoder:
    """Call `encode` from two threads: one shard is then read and tokenised while the other is on the device."""

    def __init__(self, model: Model, batch_tokens: int | None, threads: int, device: str | None = None) -> None:
        self._device = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(threads,))
        kind: Any = NumeralEncoder if model.pooling == "numeral" else Encoder
        self._encoder: Encoder = self._device.submit(kind, on_disk(model), batch_tokens, device).result()
        self._has_words = model.pooling == "words"

    def encode(self, shard: AnyPath, results: AnyPath, faults: AnyPath) -> int:
        """Returns the tokens computed. A shard has `text_hash`, `text`, and `spans` of `word_start` and `word_end`."""
        table = read_parquet(shard)
        texts, listed = table["text"].to_pylist(), table["spans"].combine_chunks()
        spans = [[tuple(span.values()) for span in each] for each in listed.to_pylist()] if self._has_words else None
        work = self._encoder.prepare(texts, spans)
        encoded = self._device.submit(self._compute, shard, work, texts, spans).result()
        keys = pa.Table.from_struct_array(listed.flatten())
        keys = keys.append_column("text_hash", table["text_hash"].take(pc.list_parent_indices(listed)))
        keys = keys.append_column("tokens", pa.array(encoded.tokens[work.texts]))
        if encoded.faults:
            _write(keys.take(list(encoded.faults)), faults, fault=pa.array(encoded.faults.values()))
        good = np.setdiff1d(np.arange(len(keys)), list(encoded.faults))
        vectors = encoded.vectors[good] if encoded.faults else encoded.vectors
        column = pa.LargeListArray.from_arrays(np.arange(len(good) + 1) * vectors.shape[1], vectors.ravel())
        _write(keys.take(good), results, vector=column)
        return int(encoded.tokens.sum())

    def _compute(self, shard: AnyPath, work: Packed, texts: list[str], spans: Spans | None) -> Encoded:
        """Each attempt keeps a marker file in the shard until it finishes, so leftover markers show earlier crashes."""
        crashes = [each.path.read_text() for each in files_under(shard) if each.path.name.startswith(".try-")]
        marker = shard / f".try-{uuid.uuid4().hex}"
        marker.write_text("")
        if len(crashes) == 1:
            self._encoder.batch_tokens = max(1, self._encoder.batch_tokens // 2)
        if len(crashes) < _CRASHES_BEFORE_ONE_BY_ONE:
            encoded = self._encoder.compute(work)
        else:
            crashing = {int(number) for number, count in Counter(crashes).items() if number and count > 1}
            encoded = self._one_by_one(work, texts, spans, marker, crashing)
        remove_files([marker])
        return encoded

    def _one_by_one(
        self, work: Packed, texts: list[str], spans: Spans | None, marker: AnyPath, crashing: set[int]
    ) -> Encoded:
        vectors = np.full((len(work.texts), self._encoder.width), np.nan, np.float32)
        faults: dict[int, str] = {}
        for number, text in enumerate(texts):
            first, end = np.searchsorted(work.texts, [number, number + 1]).tolist()
            if number in crashing:
                faults |= dict.fromkeys(range(first, end), "its process died twice on it, perhaps for lack of memory")
                continue
            marker.write_text(str(number))
            alone = self._encoder.encode([text], spans and [spans[number]])
            vectors[first:end] = alone.vectors
            faults |= {first + row: fault for row, fault in alone.faults.items()}
        return Encoded(vectors, work.costs, faults)


def _write(keys: pa.Table, folder: AnyPath, **columns: pa.Array) -> None:
    """The file is named after its keys and appears whole or not at all, so a retry is harmless."""
    name = hashlib.sha256(b"".join(keys["text_hash"].to_pylist()))
    for column in ("word_start", "word_end"):
        name.update(keys[column].to_numpy().tobytes())
    content = pa.BufferOutputStream()
    table = pa.table({**dict(zip(keys.column_names, keys.columns, strict=True)), **columns})
    pq.write_table(table, content, compression="none", use_dictionary=False)  # hashes and floats do not shrink
    write_whole(folder / f"{name.hexdigest()[:32]}.parquet", memoryview(content.getvalue()))
