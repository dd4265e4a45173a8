import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from finlake.errors import FinlakeError, UsageError
from finlake.models.batching import batches, windows
from finlake.models.classifier import Classifier
from finlake.models.model import resolve
from tests.tiny_model import save_tiny_model

TEXTS = ["revenue rose", "the ebitda was sharply bad", "good", "revenue rose", "revenue fell 12 percent."]


@pytest.mark.parametrize("architecture", ["Bert", "DistilBert", "Electra"])
@pytest.mark.parametrize("processor", ["x86_64", "arm64"])
def test_scores_match_the_pipeline_whatever_the_batch(tmp_path, monkeypatch, architecture, processor):
    monkeypatch.setattr("platform.machine", lambda: processor)
    tiny_model = save_tiny_model(tmp_path, network=getattr(transformers, f"{architecture}ForSequenceClassification"))
    expected = transformers.pipeline("text-classification", tiny_model, top_k=None, device="cpu")(TEXTS)
    for budget in (1, 1000):
        scores = Classifier(resolve(tiny_model), budget, "cpu").score(TEXTS)
        for number, classes in enumerate(expected):
            assert {name: values[number] for name, values in scores.items()} == pytest.approx(
                {each["label"].lower(): each["score"] for each in classes}, abs=1e-5
            )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.1)])
def test_a_gpu_agrees_with_the_cpu(tiny_model, precision, tolerance):
    on_gpu = Classifier(resolve(tiny_model, precision=precision), device="cuda").score(TEXTS)
    on_cpu = Classifier(resolve(tiny_model), device="cpu").score(TEXTS)
    assert on_gpu["positive"] == pytest.approx(on_cpu["positive"], abs=tolerance)


def test_a_long_text_is_windowed_and_not_cut(tiny_model):
    first, second = "good " * 30, "bad " * 30
    positive = Classifier(resolve(tiny_model)).score([first, second, first + second])["positive"]
    assert abs(positive[0] - positive[1]) > 0.01
    assert positive[2] == pytest.approx(positive[:2].mean(), abs=1e-5)


def test_label_order_comes_from_the_config(tiny_model, tmp_path):
    other = save_tiny_model(tmp_path, ("positive", "negative", "neutral"))
    one, two = (Classifier(resolve(folder)).score(TEXTS) for folder in (tiny_model, other))
    np.testing.assert_allclose(one["neutral"], two["positive"])
    np.testing.assert_allclose(one["positive"], two["negative"])


def test_unnamed_labels_need_a_map(tiny_model, tmp_path):
    folder = save_tiny_model(tmp_path, ("LABEL_0", "LABEL_1"))
    with pytest.raises(UsageError, match=r"sentiment\.labels"):
        resolve(folder)
    with pytest.raises(UsageError, match="the 2 outputs"):
        resolve(folder, labels=("negative", "neutral", "positive"))
    with pytest.raises(UsageError, match="contradicts"):
        resolve(tiny_model, labels=("negative", "neutral", "positive"))
    assert set(Classifier(resolve(folder, labels=("negative", "positive"))).score(TEXTS)) == {
        "positive",
        "negative",
    }


def test_a_bert_from_before_model_types(tiny_model, tmp_path):
    config = json.loads((Path(tiny_model) / "config.json").read_text())
    del config["model_type"]
    shutil.copytree(tiny_model, tmp_path, dirs_exist_ok=True)
    (tmp_path / "config.json").write_text(json.dumps(config))
    old, new = resolve(str(tmp_path)), resolve(tiny_model)
    assert old.revision != new.revision
    np.testing.assert_allclose(Classifier(old).score(TEXTS)["positive"], Classifier(new).score(TEXTS)["positive"])


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    with pytest.raises(FinlakeError, match="random"):
        Classifier(resolve(save_tiny_model(tmp_path, network=transformers.BertModel)))


def test_a_model_without_its_tokenizer_is_refused(tiny_model, tmp_path):
    shutil.copytree(tiny_model, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("token*", "vocab*"))
    with pytest.raises(FinlakeError, match="tokenizer"):
        Classifier(resolve(str(tmp_path)))


@given(st.lists(st.integers(1, 60)), st.integers(1, 200))
def test_batches_hold_each_text_once_within_the_budget(lengths, budget):
    made = list(batches(lengths, budget))
    assert sorted(index for batch in made for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= budget for batch in made)


@given(st.integers(0, 500), st.integers(1, 64))
def test_windows_cover_a_text_exactly(length, size):
    spans = windows(length, size)
    assert [token for start, end in spans for token in range(start, end)] == list(range(length))
    assert max(end - start for start, end in spans) <= size
