import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers

from finlake.jobs.numerals.numeral_model import Trainer
from finlake.models import attachment_training, volatility
from finlake.models.numerals import NumeralEncoder, _best_span
from finlake.models.roles import numeral_encoder, tuned_encoder
from finlake.schemas.numerals import MASK, NUMERAL_LABELS


def test_the_vector_is_the_masks_state_alone_in_a_batch_or_in_a_long_text(tiny_model):
    texts = [f"revenue fell {MASK} sharply", f"{MASK}", "good " * 90 + f"ebitda {MASK} " + "bad " * 90]
    found = NumeralEncoder(numeral_encoder(tiny_model)).encode(texts).vectors
    network, tokenizer = (
        each.from_pretrained(tiny_model) for each in (transformers.AutoModel, transformers.AutoTokenizer)
    )
    windows = ["revenue fell [MASK] sharply", "[MASK]", "good " * 15 + "ebitda [MASK]" + " bad" * 15]
    for vector, text in zip(found, windows, strict=True):
        ids = tokenizer(text, return_tensors="pt")["input_ids"]
        with torch.no_grad():
            expected = network(ids).last_hidden_state[ids == tokenizer.mask_token_id][0]
        assert vector == pytest.approx([0, 0, 0, *expected.tolist()], abs=1e-5)


def test_training_learns_the_entity_and_never_sees_a_test_text(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr("finlake.models.attachment_training._LEARNING_RATE", 2e-3)
    labels = []
    for n in range(60):
        text = f"{'the good ' * (n % 3)}{100 + n} was {'bad ' * (n % 2)}ebitda"
        start = text.index(str(100 + n))
        labels.append((text, start, start + 3, len(text) - 6, len(text), "test" if n < 6 else None))
    labels.append((*labels[0][:-1], "train"))
    rows, base = pa.table(list(zip(*labels, strict=True)), list(NUMERAL_LABELS.key)), numeral_encoder(tiny_model)
    summary = Trainer(base, 4, 0)(rows, tmp_path)
    assert [summary[name] for name in ("train_labels", "valid_labels", "test_labels", "test_f1")] == [49, 5, 6, 1]
    start, end, chance = NumeralEncoder(tuned_encoder(base, tmp_path)).encode([f"{MASK} was ebitda"]).vectors[0, :3]
    assert (start, end) == (6, 12) and chance > 0.5


@pytest.mark.parametrize(("between", "is_joined"), [("good", True), ("$", False), (":", False), (MASK, False)])
def test_no_entity_runs_across_an_amount_or_a_colon(tiny_model, between, is_joined):
    text = f"revenue {between} ebitda" + f" {MASK}" * (between != MASK)
    [window] = NumeralEncoder(numeral_encoder(tiny_model)).prepare([text]).windows
    inside = np.full(len(window.ids), 0.01, np.float32)
    inside[[1, 3]] = 0.5
    start, end, _ = _best_span(window, np.c_[inside, inside], inside)
    assert text[start:end] in ([f"revenue {between} ebitda"] if is_joined else ["revenue", "ebitda"])


def test_an_epoch_takes_one_of_the_numerals_that_share_an_entity_in_turn(tiny_model, tmp_path, monkeypatch):
    seen, forward = [], NumeralEncoder.forward

    def recording(encoder, windows):
        seen.append(sorted(each.mask for each in windows))
        return forward(encoder, windows)

    monkeypatch.setattr(NumeralEncoder, "forward", recording)
    groups = [[(f"ebitda {'good ' * n}{MASK}", (0, 6)) for n in counts] for counts in ((0, 1, 2), (5,))]
    attachment_training.train(numeral_encoder(tiny_model), groups, lambda attach: 0, 3, 0, tmp_path)
    assert sorted(seen) == [[2, 7], [3, 7], [4, 7]]


def test_the_embeddings_and_the_lowest_third_of_the_layers_are_not_trained():
    sizes = {"vocab_size": 9, "hidden_size": 4, "num_attention_heads": 1, "intermediate_size": 4}
    network = transformers.RobertaModel(transformers.RobertaConfig(num_hidden_layers=6, **sizes))
    attachment_training._freeze_lower_layers(network)
    parts = (network.embeddings, *network.encoder.layer)
    assert [{each.requires_grad for each in part.parameters()} for part in parts] == [{False}] * 3 + [{True}] * 4


@pytest.mark.parametrize("head", ["discrete", "continuous"])
def test_the_transformer_learns_from_numeral_vectors(head, tmp_path):
    random = np.random.default_rng(0)
    signs = random.choice([-1, 1], 120)
    documents = [(sign * np.arange(8) + random.normal(size=(n % 5 + 1, 8))).ravel() for n, sign in enumerate(signs)]
    paths = -4 + signs[:, None] / 2 + np.r_[np.nan, np.arange(2, 31) / 30]
    volatility.train([*documents[:100], np.zeros(0)], 8, paths[:101], head, 0, tmp_path)
    for document, path in zip(documents[110:], paths[110:], strict=True):
        assert volatility.forecast(tmp_path, head, document) == pytest.approx(
            {n: path[n - 1] for n in (3, 7, 15, 30)}, abs=0.25
        )
