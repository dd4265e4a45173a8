"""Other ways to run the same model in fp32, each as a function of texts and a batch size."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.measure import FINLAKE

Peer = Callable[[list[str], int], Any]

PACKAGES = ("sentence-transformers", "onnx", "onnxscript", "onnxruntime", "openvino")
_LEFT_OUT = ("torch", "transformers", "numpy", "scipy", "huggingface-hub", "tokenizers", "openvino-telemetry")
"""Both sides use finlake's copy of these, and none reports its use."""


def install(folder: Path) -> None:
    (excluded := folder / "excluded.txt").write_text("\n".join(_LEFT_OUT))
    command = [Path(FINLAKE).with_name("uv"), "pip", "install", "--quiet", "--python", sys.executable]
    subprocess.run([*command, "--target", folder / "peers", "--excludes", excluded, *PACKAGES], check=True)
    sys.path.append(str(folder / "peers"))
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def pipeline(name: str) -> Peer:
    classify = transformers.pipeline("text-classification", name, top_k=None, device="cpu")

    def probabilities(texts: list[str], size: int) -> Any:
        found = classify(texts, batch_size=size)
        order = classify.model.config.label2id
        return np.array([[each["score"] for each in sorted(row, key=lambda x: order[x["label"]])] for row in found])

    return probabilities


def sentence_transformers(name: str) -> Peer:
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(name, device="cpu")
    return lambda texts, size: network.encode(texts, batch_size=size)


def export(name: str, path: Path) -> Path:
    network = transformers.AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager").eval()
    example = {
        "input_ids": torch.ones((2, 9), dtype=torch.long),
        "attention_mask": torch.ones((2, 9), dtype=torch.long),
    }
    shapes = {name: {0: "texts", 1: "tokens"} for name in example}
    torch.onnx.export(network, (), path, kwargs=example, dynamic_shapes=shapes, verbose=False)
    return path


def onnx_runtime(name: str, path: Path) -> Peer:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return _in_sorted_batches(name, lambda inputs: session.run(None, inputs)[0])


def openvino(name: str, path: Path) -> Peer:
    import openvino

    # Unasked, it computes in bf16 where the processor can.
    options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": torch.get_num_threads()}
    compiled = openvino.Core().compile_model(path, "CPU", options)
    return _in_sorted_batches(name, lambda inputs: compiled(inputs)[0])


def _in_sorted_batches(name: str, logits: Callable[[dict[str, Any]], Any]) -> Peer:
    """Sorted by tokens, so that there is next to no padding."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def probabilities(texts: list[str], size: int) -> Any:
        ids = tokenizer(texts)["input_ids"]
        order = np.argsort(list(map(len, ids)))
        batches = ({"input_ids": [ids[n] for n in order[first : first + size]]} for first in range(0, len(ids), size))
        rows = np.concatenate([logits(dict(tokenizer.pad(batch, return_tensors="np"))) for batch in batches])
        return torch.from_numpy(rows[np.argsort(order)]).softmax(1).numpy()

    return probabilities
