"""An encoder that can be fine-tuned. The inference engine's own passes keep no gradients."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor
from torch.nn import functional

from finlake.models.encoder import chosen_device
from finlake.models.loading import load_network, load_raw_tokenizer
from finlake.models.model import Model


class TunableEncoder:
    """Dropout stays off: with it, a CPU cannot fuse attention, and takes far more time and memory."""

    def __init__(self, model: Model) -> None:
        self._model, self.device = model, chosen_device()
        self.network, self._tokenizer = load_network(model).float().to(self.device), load_raw_tokenizer(model)

    def vectors(self, texts: Sequence[str]) -> Tensor:
        """Returns a unit vector for each text, computed from the text's first window only."""
        tokens = self._tokenizer(
            list(texts), padding=True, truncation=True, max_length=self._model.window, return_tensors="pt"
        ).to(self.device)
        states, is_real = self.network(**tokens).last_hidden_state, tokens["attention_mask"][..., None]
        return functional.normalize(states[:, 0] if self._model.pooling == "first" else (states * is_real).sum(1))

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
