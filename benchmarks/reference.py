"""Each output by plain transformers in fp32: one window at a time, with no padding and none of finlake's engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from finlake.models.model import Model
from finlake.models.packing import Spans


@torch.inference_mode()
def reference(model: Model, texts: Sequence[str], spans: Spans | None = None, device: str = "cpu") -> Any:
    kind: Any = transformers.AutoModelForSequenceClassification if model.labels else transformers.AutoModel
    network = kind.from_pretrained(model.name, dtype=torch.float32).to(device).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(model.name)
    rows = []
    for number, text in enumerate(texts):
        windows = _windows(model, tokenizer, text)
        outputs = [_forward(network, ids, device) for ids, _ in windows]
        sizes = torch.tensor([len(ids) for ids, _ in windows], device=device)
        if model.pooling == "classes":
            rows.append(sizes / sizes.sum() @ torch.cat([each.logits.softmax(1) for each in outputs]))
        elif model.pooling == "mean":
            rows.append(torch.cat([each.last_hidden_state[0] for each in outputs]).double().mean(0))
        elif model.pooling == "first":
            rows.append(torch.cat([each.last_hidden_state[:, 0] for each in outputs]).mean(0))
        else:
            assert spans is not None
            pieces = _pieces(model, windows, outputs)
            for start, end in spans[number]:
                rows.append(torch.stack([vector for (a, b), vector in pieces if a < end and b > start]).mean(0))
    vectors = torch.stack(rows).cpu().numpy()
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True) if model.is_normalized else vectors


def _windows(model: Model, tokenizer: Any, text: str) -> list[tuple[list[int], list[Any]]]:
    """Each window's ids, and its tokens' offsets. One special token stands at either end."""
    whole = tokenizer(text, return_offsets_mapping=True, verbose=False)
    (first, *ids, last), offsets, room = whole["input_ids"], whole["offset_mapping"][1:-1], model.window - 2
    if model.overlap is None:
        count = max(1, -(-len(ids) // room))
        cuts = [slice(len(ids) * n // count, len(ids) * (n + 1) // count) for n in range(count)]
    else:
        cuts = [slice(0, room)]
        while cuts[-1].stop < len(ids):
            cuts.append(slice(cuts[-1].stop - model.overlap, cuts[-1].stop - model.overlap + room))
    return [([first, *ids[cut], last], offsets[cut]) for cut in cuts]


def _forward(network: Any, ids: list[int], device: str) -> Any:
    inputs = {"input_ids": torch.tensor([ids], device=device)}
    if network.config.model_type == "longformer":
        inputs["global_attention_mask"] = torch.tensor([[1] + [0] * (len(ids) - 1)], device=device)
    return network(**inputs, output_hidden_states=True)


def _pieces(model: Model, windows: list[tuple[list[int], list[Any]]], outputs: list[Any]) -> list[Any]:
    """Each token once, with its offsets. Of an overlap, the earlier window gives the first half."""
    pieces: list[Any] = []
    overlap = model.overlap or 0
    for (_, offsets), output in zip(windows, outputs, strict=True):
        own = list(zip(offsets, torch.cat(output.hidden_states[-4:], 2)[0, 1:-1], strict=True))
        pieces = pieces[: len(pieces) - overlap + overlap // 2] + own[overlap // 2 :] if pieces else own
    return pieces
