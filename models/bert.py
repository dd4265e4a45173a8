"""A quicker forward pass for BERT and DistilBERT classifiers, with the same weights and the same results.

It saves work in three ways: one matrix product gives queries, keys and values; the last layer computes only the
first position, which is all that the classifier reads; and on x86 the products run in oneDNN on weights laid
out once, where torch's default library leaves much of an AMD processor idle.
"""

import platform
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Forward = Callable[[Tensor, Tensor], Tensor]
"""Token ids and a boolean mask, to logits."""
Step = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class _Layer:
    query_key_value: Step
    attention_output: Step
    attention_norm: Step
    expand: Step
    contract: Step
    output_norm: Step


def forward_pass(network: Any) -> Forward:
    """The quick pass where it applies, and the one of transformers for any other architecture."""
    config, name = network.config, type(network).__name__
    is_plain = getattr(config, "position_embedding_type", "absolute") == "absolute" and not getattr(
        config, "is_decoder", False
    )
    if name == "BertForSequenceClassification" and is_plain and config.hidden_act == "gelu":
        pooler, classifier = network.bert.pooler, network.classifier
        layers = [_bert_layer(layer) for layer in network.bert.encoder.layer]
        return _encoder(network.bert.embeddings, layers, config.num_attention_heads, lambda x: classifier(pooler(x)))
    if name == "DistilBertForSequenceClassification" and config.activation == "gelu":
        head = nn.Sequential(network.pre_classifier, nn.ReLU(), network.classifier)
        layers = [_distilbert_layer(layer) for layer in network.distilbert.transformer.layer]
        return _encoder(network.distilbert.embeddings, layers, config.n_heads, lambda x: head(x[:, 0]))
    return lambda ids, mask: network(input_ids=ids, attention_mask=mask.long()).logits


def _encoder(embed: Step, layers: list[_Layer], heads: int, classify: Step) -> Forward:
    def forward(ids: Tensor, mask: Tensor) -> Tensor:
        hidden = embed(ids)
        for layer in layers:
            query, key, value = layer.query_key_value(hidden).unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
            if layer is layers[-1]:
                query, hidden = query[:, :, :1], hidden[:, :1]
            attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None, :])
            hidden = layer.attention_norm(layer.attention_output(attended.transpose(1, 2).flatten(2)).add_(hidden))
            hidden = layer.output_norm(layer.contract(layer.expand(hidden)).add_(hidden))
        return classify(hidden)

    return forward


def _bert_layer(layer: Any) -> _Layer:
    attention = layer.attention
    return _Layer(
        _linear(attention.self.query, attention.self.key, attention.self.value),
        _linear(attention.output.dense),
        attention.output.LayerNorm,
        _linear(layer.intermediate.dense, gelu=True),
        _linear(layer.output.dense),
        layer.output.LayerNorm,
    )


def _distilbert_layer(layer: Any) -> _Layer:
    attention = layer.attention
    return _Layer(
        _linear(attention.q_lin, attention.k_lin, attention.v_lin),
        _linear(attention.out_lin),
        layer.sa_layer_norm,
        _linear(layer.ffn.lin1, gelu=True),
        _linear(layer.ffn.lin2),
        layer.output_layer_norm,
    )


def _linear(*parts: nn.Linear, gelu: bool = False) -> Step:
    weight = torch.cat([part.weight for part in parts]).detach()
    bias = torch.cat([part.bias for part in parts]).detach()
    has_onednn = torch.backends.mkldnn.is_available() and platform.machine() == "x86_64"
    if has_onednn and weight.is_cpu and weight.dtype == torch.float32:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight)
        fused: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
        return lambda x: torch.ops.mkldnn._linear_pointwise(x.contiguous(), packed, bias, *fused)
    if gelu:
        return lambda x: functional.gelu(functional.linear(x, weight, bias))
    return lambda x: functional.linear(x, weight, bias)
