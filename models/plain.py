"""The forward pass of transformers itself. It serves any architecture.

Windows of one length go together, and nothing is padded: padding changes the results of some, such as XLNet.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from finlake.models.batch import Batch, Forward
from finlake.models.model import WORD_LAYERS, Pooling


def plain_pass(network: Any, pooling: Pooling) -> Forward:
    def forward(batch: Batch) -> Tensor:
        rows = torch.cat(list(map(partial(_rows, network, pooling), batch.split(batch.ids))))
        return rows[batch.picks] if pooling == "words" else rows

    return forward


def _rows(network: Any, pooling: Pooling, ids: Tensor) -> Any:
    """Returns one row per window, or one per token when the pooling is "words"."""
    inputs: dict[str, Any] = {"input_ids": ids}
    if network.config.model_type == "longformer":  # unless asked, its first token sees only its neighbours
        inputs["global_attention_mask"] = torch.zeros_like(ids)
        inputs["global_attention_mask"][:, 0] = 1
    output = network(**inputs, output_hidden_states=pooling == "words")
    if pooling == "classes":
        return output.logits
    if pooling == "words":
        return torch.cat(output.hidden_states[-WORD_LAYERS:], 2).flatten(0, 1)
    hidden = output.last_hidden_state
    return hidden.mean(1, dtype=torch.float32) if pooling == "mean" else hidden[:, 0]
