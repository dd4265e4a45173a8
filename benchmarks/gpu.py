"""BERT-base in bf16 on one GPU, from shards of text to shards of results, beside sentence-transformers.

It needs only torch, transformers and pyarrow: PYTHONPATH=src python -m benchmarks.gpu [TEXTS.jsonl]
The weights are random, which changes no timing. On a CPU, `--sentences 200` shows that it runs.
"""

import argparse
import hashlib
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import torch
import transformers

from benchmarks.measure import report, seconds
from benchmarks.panel import PANEL, distinct_sentences
from benchmarks.parity import DEVICE
from benchmarks.stand_ins import save_stand_in
from finlake.models import roles
from finlake.models.model import Model
from finlake.models.shards import ShardEncoder

SHARD_TEXTS = 40_000
"""About the 8 million characters of a GPU's shard."""


def write_shards(folder: Path, texts: list[str]) -> list[Path]:
    for first in range(0, len(texts), SHARD_TEXTS):
        part = texts[first : first + SHARD_TEXTS]
        hashes = [hashlib.sha256(f"{first + n}".encode()).digest()[:16] for n in range(len(part))]
        spans = [[{"word_start": 0, "word_end": 0}]] * len(part)
        (shard := folder / f"shard={first}").mkdir()
        pq.write_table(pa.table({"text_hash": hashes, "text": part, "spans": spans}), shard / "texts.parquet")
    return sorted(folder.glob("shard=*"))


def our_rate(model: Model, shards: list[Path], batch_tokens: int) -> tuple[int, float]:
    """Tokens, and tokens a second. Two threads feed the device, as in an actor."""
    results = shards[0].parent
    encode = partial(ShardEncoder(model, batch_tokens, 4).encode, results=results, faults=results)
    encode(shards[-1])
    tokens: list[int] = []
    with ThreadPoolExecutor(2) as threads:
        taken = seconds(lambda: tokens.extend(threads.map(encode, shards)))
    return sum(tokens), sum(tokens) / taken


def peer(folder: str) -> tuple[str, Callable[[list[str], int], object]]:
    if find_spec("sentence_transformers"):
        from sentence_transformers import SentenceTransformer

        network = SentenceTransformer(folder, device=DEVICE, model_kwargs={"dtype": torch.bfloat16})
        return "sentence-transformers", lambda texts, size: network.encode(texts, batch_size=size)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    plain = transformers.AutoModel.from_pretrained(folder, dtype=torch.bfloat16).to(DEVICE).eval()

    @torch.inference_mode()
    def sorted_batches(texts: list[str], size: int) -> object:
        texts, vectors = sorted(texts, key=len, reverse=True), []
        for first in range(0, len(texts), size):
            batch = tokenizer(texts[first : first + size], padding=True, return_tensors="pt").to(DEVICE)
            mask = batch["attention_mask"][..., None]
            vectors.append(((plain(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)).cpu())
        return vectors

    return "a stand-in for sentence-transformers", sorted_batches


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="?", type=Path, default=PANEL, help="JSON Lines with a field `text`")
    parser.add_argument(
        "--sentences", type=int, default=8 * SHARD_TEXTS, help="too few are repeated, and computed anew"
    )
    options = parser.parse_args()
    texts = list(islice(cycle(distinct_sentences(options.texts)), options.sentences))
    print("device:", torch.cuda.get_device_name() if DEVICE == "cuda" else "no GPU, so the targets do not apply")
    with tempfile.TemporaryDirectory() as folder:
        bert = save_stand_in(Path(folder), "BertForSequenceClassification", texts[:SHARD_TEXTS])
        shards, rates = write_shards(Path(folder), texts), {}
        for role in (roles.classifier, roles.sentence_encoder):
            for budget in (16_384, 65_536, 32_768):
                tokens, rates[role] = our_rate(role(bert, precision="bfloat16"), shards, budget)
                print(f"{role.__name__}, batches of {budget:,} tokens: {rates[role]:,.0f} tokens a second")
        name, encode = peer(bert)
        sample = texts[:SHARD_TEXTS]
        best = min(seconds(partial(encode, sample, size)) for size in (32, 128, 512, 32))
    theirs = tokens * len(sample) / len(texts) / best
    print(f"{name}, at its best batch size: {theirs:,.0f} tokens a second")
    return all(
        [
            report("classes, tokens a second", rates[roles.classifier], at_least=1_500_000),
            report(f"vectors, times {name}", rates[roles.sentence_encoder] / theirs, at_least=2),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
