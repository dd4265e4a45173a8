"""A quicker forward pass for BERT and DistilBERT, with the same weights and the same results.

Nothing is padded: the matrix products take all tokens of a batch at once, and attention takes the windows of each
length together, with no mask. The last layer computes only the tokens that are read.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from finlake.models.batch import Batch, Forward
from finlake.models.model import WORD_LAYERS, Pooling

Step = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class _Layer:
    query: Step
    key_value: Step
    attention_output: Step
    attention_norm: Step
    expand: Step
    contract: Step
    output_norm: Step


def bert_pass(network: Any, pooling: Pooling) -> Forward | None:
    """None unless the network is a BERT or DistilBERT with the usual activation and positions."""
    config, base = network.config, network.base_model
    if not _is_supported(config):
        return None
    places, head = base.embeddings.position_embeddings.weight.detach(), nn.Sequential()
    if config.model_type == "bert":
        layers = [_bert_layer(layer) for layer in base.encoder.layer]
        places = places + base.embeddings.token_type_embeddings.weight[0].detach()
        head.extend([base.pooler.dense, nn.Tanh(), network.classifier] if pooling == "classes" else [])
    else:
        layers = [_distilbert_layer(layer) for layer in base.transformer.layer]
        head.extend([network.pre_classifier, nn.ReLU(), network.classifier] if pooling == "classes" else [])
    words, norm, heads = base.embeddings.word_embeddings, base.embeddings.LayerNorm, config.num_attention_heads

    def forward(batch: Batch) -> Tensor:
        hidden, below = norm(words(batch.ids).add_(places[batch.positions])), []
        for number, layer in enumerate(layers, 1 - len(layers)):
            if pooling == "words" and number > 1 - WORD_LAYERS:
                below.append(hidden[batch.picks])
            hidden = _apply_layer(layer, hidden, batch, heads, pooling if number == 0 else "mean")
        return batch.means(hidden) if pooling == "mean" else head(torch.cat([*below, hidden], 1))

    return forward


def quicken(network: nn.Module) -> None:
    """Replaces any network's linear layers with the faster ones below. The network can then no longer be trained."""
    for module in network.modules():
        if type(module) is nn.Linear and module.bias is not None:
            module.forward = _linear(module)  # type: ignore[method-assign, assignment]


def _is_supported(config: Any) -> bool:
    activation = {"bert": "hidden_act", "distilbert": "activation"}.get(config.model_type, "")
    is_absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return getattr(config, activation, None) == "gelu" and is_absolute and not getattr(config, "is_decoder", False)


def _apply_layer(layer: _Layer, hidden: Tensor, batch: Batch, heads: int, read: Pooling) -> Tensor:
    """Returns a row for every token if `read` is "mean", and otherwise only the rows at `batch.picks`."""
    keys = batch.split(layer.key_value(hidden).unflatten(1, (2, heads, -1)))
    if read in ("classes", "first"):
        hidden = hidden[batch.picks]
    queries = layer.query(hidden).unflatten(1, (heads, -1))
    attended, done = [], 0
    for run in keys:
        count, length = run.shape[0], 1 if read in ("classes", "first") else run.shape[1]
        query = queries[done : done + count * length].unflatten(0, (count, length)).transpose(1, 2)
        key, value = run.permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value)
        attended.append(mixed.transpose(1, 2).reshape(count * length, -1))
        done += count * length
    mixed = torch.cat(attended) if len(attended) > 1 else attended[0]
    if read == "words":
        mixed, hidden = mixed[batch.picks], hidden[batch.picks]
    hidden = layer.attention_norm(layer.attention_output(mixed).add_(hidden))
    return layer.output_norm(layer.contract(layer.expand(hidden)).add_(hidden))


def _bert_layer(layer: Any) -> _Layer:
    attention = layer.attention
    return _Layer(
        _linear(attention.self.query),
        _linear(attention.self.key, attention.self.value),
        _linear(attention.output.dense),
        attention.output.LayerNorm,
        _linear(layer.intermediate.dense, gelu=True),
        _linear(layer.output.dense),
        layer.output.LayerNorm,
    )


def _distilbert_layer(layer: Any) -> _Layer:
    attention = layer.attention
    return _Layer(
        _linear(attention.q_lin),
        _linear(attention.k_lin, attention.v_lin),
        _linear(attention.out_lin),
        layer.sa_layer_norm,
        _linear(layer.ffn.lin1, gelu=True),
        _linear(layer.ffn.lin2),
        layer.output_layer_norm,
    )


def _linear(*parts: nn.Linear, gelu: bool = False) -> Step:
    """Joins the linear layers into one matrix product. With AVX-512 it runs in oneDNN, on weights packed in advance.

    Torch's default library leaves half of an AMD processor idle. With only AVX2, oneDNN has no tuned kernel.
    """
    weight = torch.cat([part.weight for part in parts]).detach()
    bias = torch.cat([part.bias for part in parts]).detach()
    has_onednn = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    if has_onednn and weight.is_cpu and (weight.dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight)
        fused: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
        return lambda x: torch.ops.mkldnn._linear_pointwise(x.contiguous(), packed, bias, *fused)
    if gelu:
        return lambda x: torch.ops.aten.gelu_(functional.linear(x, weight, bias))
    return lambda x: functional.linear(x, weight, bias)
