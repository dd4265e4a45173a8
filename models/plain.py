"""The forward pass of transformers itself, on padded windows. It serves any architecture."""

from typing import Any

import torch
from torch import Tensor

from finlake.models.batch import Batch, Forward
from finlake.models.model import WORD_LAYERS, Pooling


def plain_pass(network: Any, pooling: Pooling) -> Forward:
    def forward(batch: Batch) -> Tensor:
        rows = torch.cumsum(batch.positions == 0, 0) - 1
        ids = batch.ids.new_full((len(batch.lengths), batch.lengths[0]), _padding(network.config))
        mask = torch.zeros_like(ids)
        ids[rows, batch.positions], mask[rows, batch.positions] = batch.ids, 1
        inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask}
        if network.config.model_type == "longformer":  # unless asked, its first token sees only its neighbours
            inputs["global_attention_mask"] = torch.zeros_like(ids)
            inputs["global_attention_mask"][:, 0] = 1
        if pooling == "classes":
            logits: Tensor = network(**inputs).logits
            return logits
        if pooling == "mean":
            return batch.means(network(**inputs).last_hidden_state[rows, batch.positions])
        output = network(**inputs, output_hidden_states=pooling == "words")
        layers = output.hidden_states[-WORD_LAYERS:] if pooling == "words" else [output.last_hidden_state]
        return torch.cat([layer[rows[batch.picks], batch.positions[batch.picks]] for layer in layers], 1)

    return forward


def _padding(config: Any) -> int:
    return getattr(config, "pad_token_id", None) or 0
