"""Class probabilities for texts of any length."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from finlake.errors import FinlakeError
from finlake.models.batching import batches, windows
from finlake.models.bert import forward_pass
from finlake.models.model import CLASSES, Model

_LONGEST_WINDOW = 512


class Classifier:
    def __init__(self, model: Model, batch_tokens: int | None = None, device: str | None = None) -> None:
        self._device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self._budget = batch_tokens or (32_768 if self._device.type == "cuda" else 1024)
        self._labels = model.labels
        self._tokenizer, network = _load(model)
        self._logits = forward_pass(network.to(self._device).eval())
        self._prefix, self._suffix = _special_tokens(self._tokenizer)
        longest = min(self._tokenizer.model_max_length, network.config.max_position_embeddings, _LONGEST_WINDOW)
        self._window = longest - len(self._prefix) - len(self._suffix)

    def score(self, texts: Sequence[str]) -> dict[str, NDArray[np.float64]]:
        """For each class that the model has, one probability a text.

        A text longer than the model's limit gets the mean of its windows, weighted by their tokens.
        """
        distinct = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        encoded = self._tokenizer(list(distinct), add_special_tokens=False, verbose=False)["input_ids"] if texts else []
        owners, weights, inputs = [], [], []
        for number, tokens in enumerate(encoded):
            for start, end in windows(len(tokens), self._window):
                owners.append(number)
                weights.append((end - start) / len(tokens) if tokens else 1.0)
                inputs.append(self._prefix + tokens[start:end] + self._suffix)
        probabilities = np.zeros((len(distinct), len(self._labels)))
        np.add.at(probabilities, np.array(owners, dtype=int), self._forward(inputs) * np.array(weights)[:, None])
        rows = probabilities[[distinct[text] for text in texts]]
        return {name: rows[:, np.array(self._labels) == name].sum(axis=1) for name in CLASSES if name in self._labels}

    @torch.inference_mode()
    def _forward(self, inputs: list[list[int]]) -> NDArray[np.float32]:
        result = torch.empty((len(inputs), len(self._labels)), device=self._device)
        for batch in batches([len(tokens) for tokens in inputs], self._budget):
            lengths = np.array([len(inputs[index]) for index in batch])
            mask = np.arange(lengths.max()) < lengths[:, None]
            ids = np.full(mask.shape, self._tokenizer.pad_token_id)
            ids[mask] = np.concatenate([inputs[index] for index in batch])
            logits = self._logits(torch.from_numpy(ids).to(self._device), torch.from_numpy(mask).to(self._device))
            result[batch] = logits.float().softmax(dim=-1)
        return result.cpu().numpy()


def _load(model: Model) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if Path(model.name).is_dir():
        return _load_with(model, {})
    try:  # from the cache alone, a complete model loads without a single request
        return _load_with(model, {"revision": model.revision, "local_files_only": True})
    except (OSError, FinlakeError):
        return _load_with(model, {"revision": model.revision})


def _load_with(model: Model, options: dict[str, Any]) -> tuple[Any, Any]:
    config, _ = transformers.PretrainedConfig.get_config_dict(model.name, **options)
    # Yang's FinBERT predates `model_type`, which the Auto classes need.
    is_old_bert = "model_type" not in config
    networks: Any = (
        transformers.BertForSequenceClassification if is_old_bert else transformers.AutoModelForSequenceClassification
    )
    tokenizers: Any = transformers.BertTokenizer if is_old_bert else transformers.AutoTokenizer
    network, report = networks.from_pretrained(
        model.name,
        dtype=getattr(torch, model.precision),
        output_loading_info=True,
        trust_remote_code=False,
        **options,
    )
    if report["missing_keys"]:
        raise FinlakeError(
            f"the model {model.name} lacks weights for {', '.join(sorted(report['missing_keys'])[:3])}, so its "
            "scores would be random; choose a model that was trained to classify"
        )
    tokenizer = tokenizers.from_pretrained(model.name, trust_remote_code=False, **options)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # without its files, a tokenizer loads with no words
        raise FinlakeError(f"the model {model.name} has no tokenizer files; save the tokenizer beside it")
    return tokenizer, network


def _special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """What the tokenizer puts before and after a text."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    ids, is_special = probe["input_ids"], probe["special_tokens_mask"]
    first, last = is_special.index(0), len(ids) - is_special[::-1].index(0)
    return ids[:first], ids[last:]
