"""The inference engine. It computes a vector for each text, or for each requested word, in texts of any length."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from finlake.errors import FinlakeError
from finlake.models.batch import Batch
from finlake.models.bert import bert_pass
from finlake.models.loading import load_network, load_tokenizer
from finlake.models.model import Model, MultiLabelModel
from finlake.models.packing import Packed, Spans, pack
from finlake.models.plain import plain_pass
from finlake.models.tokens import Ints

CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 2048, 32_768
_NO_MEMORY = re.compile("OutOfMemory|MemoryError|out of memory|allocate memory|ALLOC_FAILED|bad_alloc")


@dataclass(frozen=True)
class Encoded:
    vectors: NDArray[np.float32]
    """One row per text, or one per requested word. A row that is listed in `faults` is all NaN."""
    tokens: Ints
    """For each text, the tokens that passed through the model."""
    faults: dict[int, str]
    """The reason why each failed row has no vector, by row number."""


def chosen_device(name: str | None = None) -> torch.device:
    device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    if device.type == "cuda" and not torch.cuda.is_available():
        raise FinlakeError("torch cannot use the GPU; install its CUDA build, or set CUDA_VISIBLE_DEVICES to nothing")
    if device.type == "cuda":  # cuDNN's attention builds a plan for each new shape, and here most are new
        torch.backends.cuda.enable_cudnn_sdp(False)
    return device


def batch_budget(tokens: int | None, device: torch.device) -> int:
    return tokens or (GPU_BATCH_TOKENS if device.type == "cuda" else CPU_BATCH_TOKENS)


def is_out_of_memory(error: Exception) -> bool:
    return _NO_MEMORY.search(repr(error)) is not None


class Encoder:
    """`prepare` runs on the CPU alone, so one thread may call it while another is in `compute`."""

    def __init__(self, model: Model, batch_tokens: int | None = None, device: str | None = None) -> None:
        self._model, self._device = model, chosen_device(device)
        self.batch_tokens = batch_budget(batch_tokens, self._device)
        self._tokenizer, network = load_tokenizer(model), load_network(model).to(self._device)
        self._vocabulary = network.get_input_embeddings().num_embeddings
        self._forward = bert_pass(network, model.pooling) or plain_pass(network, model.pooling)
        self.width = self._probe().shape[1]
        if model.pooling == "first" and torch.equal(self._probe(), self._probe("a b")):
            raise FinlakeError(
                f"the first token of {model.name} does not see the text; choose an encoder, not a decoder"
            )

    def encode(self, texts: Sequence[str], spans: Spans | None = None) -> Encoded:
        return self.compute(self.prepare(texts, spans))

    def prepare(self, texts: Sequence[str], spans: Spans | None = None) -> Packed:
        return pack(self._tokenizer, self._model.pooling, texts, spans)

    @torch.inference_mode()
    def compute(self, work: Packed) -> Encoded:
        sums, faults = self._sums(work)
        if self._model.is_normalized:
            sums = torch.nn.functional.normalize(sums)
        vectors = sums.cpu().numpy()
        for row in np.flatnonzero(np.bincount(work.owners, minlength=len(vectors)) == 0):
            faults[int(row)] = "the tokenizer gives no token for it"
        for row in np.flatnonzero(~np.isfinite(vectors).all(axis=1)):
            faults.setdefault(int(row), "its result is not a finite number")
        vectors[list(faults)] = np.nan
        return Encoded(vectors, work.costs, faults)

    def _sums(self, work: Packed) -> tuple[Tensor, dict[int, str]]:
        """Copies all inputs to the device at once and sums the outputs there, so that no batch waits for a copy."""
        arrays = work.ids, work.positions, work.picks, work.owners, work.weights
        ids, positions, picks, owners, weights = (torch.from_numpy(each).to(self._device) for each in arrays)
        sums = torch.zeros((len(work.texts), self.width), device=self._device)
        faults: dict[int, str] = {}
        bounds = np.concatenate([[0], np.cumsum(work.lengths)])
        first, cap, budget = 0, len(work.lengths), self.batch_tokens
        while first < len(work.lengths):
            fitting = int(np.searchsorted(bounds, bounds[first] + budget, "right")) - 1 - first
            count = max(1, min(cap, fitting))
            tokens = slice(*bounds[[first, first + count]].tolist())
            rows = slice(*np.searchsorted(work.picks, [tokens.start, tokens.stop]).tolist())
            lengths = work.lengths[first : first + count].tolist()
            try:
                if work.ids[tokens].max() >= self._vocabulary:  # on a GPU, the lookup would crash
                    raise ValueError("the tokenizer gives a token that the model does not have")
                if rows.start < rows.stop:
                    batch = Batch(ids[tokens], positions[tokens], lengths, picks[rows] - tokens.start)
                    sums.index_add_(0, owners[rows], self._rows(batch) * weights[rows, None])
            except Exception as error:
                if count > 1:
                    cap, budget = -(-count // 2), sum(lengths) // 2 if is_out_of_memory(error) else budget
                    continue
                self._raise_if_device_failed(error, lengths[0])
                faults |= dict.fromkeys(work.owners[rows].tolist(), f"{type(error).__name__}: {error!s:.200}")
            first, cap = first + count, min(2 * cap, len(work.lengths))
        return sums, faults

    def _raise_if_device_failed(self, error: Exception, tokens: int) -> None:
        """Raises if the error came from the memory or the device. Rejecting the text would then be wrong."""
        if is_out_of_memory(error):
            raise FinlakeError(
                f"one window of {tokens} tokens does not fit in memory; use fewer ray.actors or a larger device"
            ) from error
        self._probe()  # it fails too if the device is at fault

    def _rows(self, batch: Batch) -> Tensor:
        rows = self._forward(batch).float()
        if isinstance(self._model, MultiLabelModel):
            return rows.sigmoid()
        return rows.softmax(dim=1) if self._model.pooling == "classes" else rows

    @torch.inference_mode()
    def _probe(self, text: str = "a a") -> Tensor:
        work = self.prepare([text], [[(0, 1)]])
        ids, positions, picks = (torch.from_numpy(x).to(self._device) for x in (work.ids, work.positions, work.picks))
        rows = self._rows(Batch(ids, positions, work.lengths.tolist(), picks))
        if not rows.isfinite().all():
            raise FinlakeError(f"the model {self._model.name} gives no finite numbers in {self._model.precision}")
        return rows
