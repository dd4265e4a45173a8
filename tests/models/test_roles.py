import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import transformers

from finlake.errors import FinlakeError, UsageError
from finlake.models import roles
from finlake.models.encoder import Encoder
from tests.tiny_model import save_tiny_model

TEXTS = ["revenue rose", "the ebitda was sharply bad"]


@pytest.fixture
def copy(tiny_model, tmp_path):
    return Path(shutil.copytree(tiny_model, tmp_path / "copy"))


def configure(folder, **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(json.dumps({key: value for key, value in config.items() if value is not None}))
    return str(folder)


def test_labels_come_from_the_config_or_else_from_the_user(tiny_model, tmp_path):
    assert roles.classifier(tiny_model).labels == ("neutral", "positive", "negative")
    with pytest.raises(UsageError, match="contradicts"):
        roles.classifier(tiny_model, labels=("negative", "neutral", "positive"))
    folder = save_tiny_model(tmp_path, ("LABEL_0", "LABEL_1"))
    with pytest.raises(UsageError, match=r"sentiment\.labels"):
        roles.classifier(folder)
    with pytest.raises(UsageError, match="the 2 outputs"):
        roles.classifier(folder, labels=("negative", "neutral", "positive"))
    assert roles.classifier(folder, labels=("negative", "positive")).labels == ("negative", "positive")


def test_a_bert_from_before_model_types(tiny_model, copy):
    old, new = roles.classifier(configure(copy, model_type=None)), roles.classifier(tiny_model)
    assert old.revision != new.revision
    np.testing.assert_allclose(Encoder(old).encode(TEXTS).vectors, Encoder(new).encode(TEXTS).vectors)


def test_weights_that_are_absent_are_not_made_up(tmp_path):
    folder = save_tiny_model(tmp_path, network=transformers.BertForMaskedLM)
    assert Encoder(roles.sentence_encoder(folder)).encode(TEXTS).vectors.shape == (2, 32)
    with pytest.raises(FinlakeError, match="random"):
        Encoder(roles.classifier(folder))


@pytest.mark.parametrize(("lost", "cause"), [("token*", "tokenizer"), ("model.*", "weights"), ("config*", "config")])
def test_an_incomplete_folder_fails_before_anything_is_loaded(copy, lost, cause):
    for path in copy.glob(lost):
        path.unlink()
    with pytest.raises(UsageError, match=rf"{copy} has no {cause}.*word_vectors\.model"):
        roles.word_encoder(str(copy))


def test_a_model_that_cannot_be_had_is_named_with_what_to_do(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(FinlakeError, match=r"nobody/nothing .* document_vectors\.long\.model .*ModernBERT"):
        roles.long_encoder("nobody/nothing")
    with pytest.raises(FinlakeError, match=r"/no/such/folder .* is not a folder"):
        roles.classifier("/no/such/folder")


@pytest.mark.parametrize(
    ("config", "cause"),
    [({"auto_map": {"AutoModel": "mine.Model"}}, "own code"), ({"problem_type": "regression"}, "one class")],
)
def test_a_model_that_would_be_misapplied_is_refused(copy, config, cause):
    with pytest.raises(UsageError, match=cause):
        roles.classifier(configure(copy, **config))


def test_a_window_that_the_model_cannot_take(tiny_model):
    with pytest.raises(UsageError, match="takes 34 tokens"):
        roles.long_encoder(tiny_model)
    with pytest.raises(UsageError, match="over half"):
        roles.long_encoder(tiny_model, window=32)


def test_a_sentence_transformer_is_pooled_as_its_authors_say(copy):
    def save(*kinds, **pooling):
        modules = [{"type": f"sentence_transformers.models.{kind}", "path": kind} for kind in kinds]
        (copy / "modules.json").write_text(json.dumps(modules))
        (copy / "Pooling" / "config.json").write_text(json.dumps(pooling))
        return roles.sentence_encoder(str(copy))

    (copy / "Pooling").mkdir()
    (copy / "sentence_bert_config.json").write_text('{"max_seq_length": 20}')
    model = save("Transformer", "Pooling", "Normalize", pooling_mode_cls_token=True, pooling_mode_mean_tokens=False)
    assert (model.pooling, model.window) == ("first", 20)
    assert np.linalg.norm(Encoder(model).encode(TEXTS).vectors, axis=1) == pytest.approx(1)
    assert save("Transformer", "Pooling", pooling_mode="mean").pooling == "mean"
    with pytest.raises(UsageError, match="max_tokens pooling"):
        save("Transformer", "Pooling", pooling_mode_max_tokens=True)
    with pytest.raises(UsageError, match="Dense"):
        save("Transformer", "Pooling", "Dense", pooling_mode="mean")
