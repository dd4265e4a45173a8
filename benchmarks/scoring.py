"""The engine on distinct sentences in fp32, beside its peers and the limit of the matrix products.

All run in this process, on the same model, sentences and cores. Each peer has its best batch size.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks import peer_encoders as peers
from benchmarks.measure import report, seconds, timed
from benchmarks.panel import distinct_sentences
from benchmarks.parity import CLASSIFIER, MINILM
from finlake.models import roles
from finlake.models.encoder import Encoder

SENTENCES, TRIAL_SENTENCES, ROUGH_SENTENCES, ROUNDS = 1000, 320, 3000, 2
RUNTIMES = ("ONNX Runtime", "OpenVINO")


def matrix_rate() -> float:
    """Operations a second: the best of torch's default library and oneDNN, over large shapes and the model's own."""
    rates = []
    for rows, inner, columns in ((2048, 2048, 2048), (1024, 768, 3072), (1024, 3072, 768), (4096, 768, 3072)):
        left, right = torch.randn(rows, inner), torch.randn(columns, inner)
        products = [partial(torch.nn.functional.linear, left, right)]
        if torch.backends.mkldnn.is_available():
            packed = torch.ops.mkldnn._reorder_linear_weight(right)
            products.append(partial(torch.ops.mkldnn._linear_pointwise, left, packed, None, "none", [], ""))
        rates += [2 * rows * inner * columns / min(seconds(each) for _ in range(10)) for each in products]
    return max(rates)


def operations_per_token(name: str) -> int:
    """A multiplication and an addition for each weight of the layers' matrices. Attention itself is not counted."""
    network = transformers.AutoModel.from_pretrained(name)
    return 2 * sum(each.numel() for key, each in network.named_parameters() if "layer." in key and each.ndim == 2)


def at_its_best(name: str, peer: peers.Peer, sizes: tuple[int, ...], texts: list[str]) -> Callable[[list[str]], object]:
    peer(texts[:16], 8)
    trials = {size: seconds(partial(peer, texts[:TRIAL_SENTENCES], size)) for size in sizes}
    best = min(trials, key=trials.__getitem__)
    print(f"{name}: seconds by batch size", {size: round(each, 1) for size, each in trials.items()}, flush=True)
    return lambda texts: peer(texts, best)


def half_precision(texts: list[str]) -> None:
    models = (roles.classifier(CLASSIFIER, precision=each) for each in ("float32", "bfloat16"))
    (slow, exact), (quick, rough) = (timed(Encoder(model, device="cpu").encode, texts) for model in models)
    flipped = (exact.vectors.argmax(1) != rough.vectors.argmax(1)).mean()
    gaps = np.abs(exact.vectors - rough.vectors)
    print(f"bf16: {slow / quick:.2f} times as fast; {flipped:.2%} of labels flip", end="; ")
    print(f"probabilities differ by {gaps.mean():.4f} on average and {gaps.max():.3f} at most")


def main() -> bool:
    sentences = distinct_sentences()
    texts = sentences[:SENTENCES]
    classes, vectors = (Encoder(role(CLASSIFIER), device="cpu") for role in (roles.classifier, roles.sentence_encoder))
    with tempfile.TemporaryDirectory() as folder:
        peers.install(Path(folder))
        graph = peers.export(CLASSIFIER, Path(folder, "model.onnx"))
        others = {
            "pipeline": (peers.pipeline(CLASSIFIER), (1, 2, 4, 8)),
            "ONNX Runtime": (peers.onnx_runtime(CLASSIFIER, graph), (2, 8, 32)),
            "OpenVINO": (peers.openvino(CLASSIFIER, graph), (2, 8, 32)),
            "sentence-transformers": (peers.sentence_transformers(CLASSIFIER), (8, 16, 32)),
        }
        runs = {name: at_its_best(name, *peer, texts) for name, peer in others.items()}
        runs["finlake, classes"] = lambda texts: classes.encode(texts).vectors
        runs["finlake, vectors"] = lambda texts: vectors.encode(texts).vectors
        tokens, operations = classes.encode(texts).tokens.sum(), matrix_rate()
        rates, found = dict.fromkeys(runs, 0.0), {}
        for name, run in [*runs.items()] * ROUNDS:
            taken, found[name] = timed(run, texts)
            rates[name] = max(rates[name], tokens / taken)
        operations = max(operations, matrix_rate())
        own_pooling = Encoder(roles.sentence_encoder(MINILM), device="cpu").encode(texts).vectors
        minilm_gap = float(np.abs(peers.sentence_transformers(MINILM)(texts, 32) - own_pooling).max())
    limit = operations / operations_per_token(CLASSIFIER)
    print(f"{tokens:,} tokens. The limit, at {operations / 1e9:.0f} GFLOP/s: {limit:,.0f} tokens a second")
    gaps = {}
    for name, rate in rates.items():
        ours = "finlake, vectors" if name in ("sentence-transformers", "finlake, vectors") else "finlake, classes"
        gaps[name] = float(np.abs(np.subtract(found[name], found[ours])).max())
        print(
            f"{name}: {rate:,.0f} tokens a second; finlake is {rates[ours] / rate:.2f} times that; gap {gaps[name]:.1g}"
        )
    if torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported():  # or it takes hours
        half_precision(sentences[:ROUGH_SENTENCES])
    with_classes, with_vectors = rates["finlake, classes"], rates["finlake, vectors"]
    return all(
        [
            report("classes, times the pipeline", with_classes / rates["pipeline"], at_least=2.4),
            report("vectors, times sentence-transformers", with_vectors / rates["sentence-transformers"], at_least=1.1),
            report("classes, share of the limit", with_classes / limit, at_least=0.8),
            report("vectors, share of the limit", with_vectors / limit, at_least=0.8),
            report(
                "classes, times the faster runtime", with_classes / max(map(rates.__getitem__, RUNTIMES)), at_least=1
            ),
            report("largest gap", max(gaps["pipeline"], gaps["sentence-transformers"]), at_most=1e-4),
            report("MiniLM, largest gap to sentence-transformers", minilm_gap, at_most=1e-4),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
