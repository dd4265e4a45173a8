import re
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.reference import reference
from finlake.errors import FinlakeError
from finlake.models import roles
from finlake.models.encoder import Encoder
from finlake.models.tokens import windows
from tests.tiny_model import WORDS, save_tiny_model

LONG = " ".join(f"Revenue rose {n} and EBITDA fell sharply." for n in range(9))
TEXTS = ["revenue rose", "the ebitda was sharply bad", "good", LONG, "revenue fell", "Café 😀 fell 12 percent.", ""]
SPANS = [[word.span() for word in re.finditer(r"\w+", text)] for text in TEXTS]
ROLES = {
    "classes": roles.classifier,
    "sentences": roles.sentence_encoder,
    "words": roles.word_encoder,
    "sifi": roles.sifi_encoder,
    "long": partial(roles.long_encoder, window=24, overlap=5),
}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    @cache
    def save(architecture, layers=5):
        network = getattr(transformers, f"{architecture}ForSequenceClassification")
        return save_tiny_model(tmp_path_factory.mktemp(architecture), network=network, layers=layers)

    return save


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("architecture", ["Bert", "DistilBert", "Roberta", "Longformer", "ModernBert", "ConvBert"])
def test_each_output_equals_that_of_transformers_in_any_batch(saved, architecture, device):
    for name, role in ROLES.items():
        model = role(saved(architecture))
        expected = reference(model, TEXTS, SPANS)
        for budget in (1, 70, 10_000):
            found = Encoder(model, budget, device).encode(TEXTS, SPANS)
            np.testing.assert_allclose(found.vectors, expected, atol=1e-4, err_msg=name)
            assert not found.faults


@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
def test_with_and_without_onednn_and_with_fewer_than_four_layers(saved, monkeypatch, capability):
    """oneDNN also runs without AVX-512, only more slowly, so any processor can check both paths."""
    if capability == "AVX512" and not torch.backends.mkldnn.is_available():
        pytest.skip("this build of torch has no oneDNN")
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    model = roles.word_encoder(saved("Bert", 2))
    encoder = Encoder(model, device="cpu")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        found = encoder.encode(TEXTS, SPANS).vectors
    assert ("mkldnn::_linear_pointwise" in {each.name for each in profile.events()}) == (capability == "AVX512")
    np.testing.assert_allclose(found, reference(model, TEXTS, SPANS), atol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("architecture", ["Bert", "Longformer"])
def test_half_precision_is_near(saved, architecture, device):
    model = roles.sentence_encoder(saved(architecture))
    rough = Encoder(replace(model, precision="bfloat16"), device=device).encode(TEXTS).vectors
    assert 0 < np.abs(rough - reference(model, TEXTS)).max() < 0.2


def test_probabilities_are_those_of_the_pipeline(tiny_model):
    expected = transformers.pipeline("text-classification", tiny_model, top_k=None, device="cpu")(TEXTS[:3])
    model = roles.classifier(tiny_model)
    for found, classes in zip(Encoder(model).encode(TEXTS[:3]).vectors, expected, strict=True):
        by_label = {each["label"].lower(): each["score"] for each in classes}
        assert dict(zip(model.labels, found, strict=True)) == pytest.approx(by_label, abs=1e-5)


def test_the_first_token_of_longformer_sees_its_whole_window(saved):
    """Two layers of local attention reach four tokens."""
    encoder = Encoder(roles.long_encoder(saved("Longformer", 2), window=32, overlap=0))
    one, other = encoder.encode(["the " * 25 + "good", "the " * 25 + "bad"]).vectors
    assert np.abs(one - other).max() > 1e-3


def test_a_decoder_is_refused_where_the_first_token_is_read(saved):
    with pytest.raises(FinlakeError, match="decoder"):
        Encoder(roles.long_encoder(saved("GPT2", 1), window=32, overlap=0))


def test_a_tokenizer_that_was_saved_to_truncate_does_not(tmp_path):
    model = roles.classifier(save_tiny_model(tmp_path))
    whole = Encoder(model).encode([LONG, "good"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    tokenizer("good", truncation=True, padding="max_length", max_length=8)
    tokenizer.save_pretrained(tmp_path)
    np.testing.assert_array_equal(Encoder(model).encode([LONG, "good"]).vectors, whole.vectors)
    assert whole.tokens.tolist() == [9 * 10 + 3 * 2, 3]


def test_any_mix_of_texts_gives_what_each_gives_alone(tiny_model):
    encoder = Encoder(roles.word_encoder(tiny_model), 60)

    @settings(max_examples=40)
    @given(
        st.lists(st.lists(st.sampled_from([*WORDS, "zz9", "é", "\x00", ","]), max_size=70).map(" ".join), max_size=6)
    )
    def check(texts):
        spans = [[word.span() for word in re.finditer(r"\S+", text)] for text in texts]
        alone = [row for text, each in zip(texts, spans, strict=True) for row in encoder.encode([text], [each]).vectors]
        np.testing.assert_allclose(encoder.encode(texts, spans).vectors.ravel(), np.ravel(alone), atol=1e-4)

    check()


def test_a_span_without_a_token_has_no_vector(tiny_model):
    found = Encoder(roles.word_encoder(tiny_model)).encode(["good \x00 bad"], [[(0, 4), (5, 6), (7, 10)]])
    assert list(found.faults) == [1] and np.isnan(found.vectors).all(axis=1).tolist() == [False, True, False]


def failing(encoder, monkeypatch, is_too_much, error):
    forward = encoder._forward

    def fail(batch):
        if is_too_much(batch):
            raise error
        return forward(batch)

    monkeypatch.setattr(encoder, "_forward", fail)


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError(), RuntimeError("can't allocate memory"), RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")],
)
def test_out_of_memory_halves_the_batch(tiny_model, monkeypatch, error):
    encoder = Encoder(roles.classifier(tiny_model), 1000)
    expected = encoder.encode(TEXTS).vectors
    sizes = []
    failing(encoder, monkeypatch, lambda batch: sizes.append(len(batch.ids)) or sizes[-1] > 40, error)
    np.testing.assert_allclose(encoder.encode(TEXTS).vectors, expected, atol=1e-5)
    assert sizes[1] <= sizes[0] / 2 and sum(size > 40 for size in sizes) == 2
    failing(encoder, monkeypatch, lambda batch: len(batch.ids) > 20, error)
    with pytest.raises(FinlakeError, match="does not fit in memory"):
        encoder.encode(TEXTS)


def test_a_text_that_breaks_the_model_spares_its_batch(tiny_model, monkeypatch):
    encoder = Encoder(roles.classifier(tiny_model))
    expected = encoder.encode(TEXTS).vectors
    expected[1] = np.nan
    failing(encoder, monkeypatch, lambda batch: 5 + WORDS.index("bad") in batch.ids, IndexError("no"))
    found = encoder.encode(TEXTS)
    assert found.faults == {1: "IndexError: no"}
    np.testing.assert_allclose(found.vectors, expected, atol=1e-5)
    failing(encoder, monkeypatch, lambda batch: True, RuntimeError("the device is lost"))
    with pytest.raises(RuntimeError, match="device"):
        encoder.encode(TEXTS)


@given(st.lists(st.integers(0, 300), max_size=5), st.integers(2, 64), st.none() | st.integers(0, 32))
def test_windows_leave_no_token_out_and_repeat_only_the_overlap(lengths, room, overlap):
    overlap = overlap and min(overlap, room // 2)
    cut = windows(np.array(lengths, np.int64), room, overlap)
    for number, length in enumerate(lengths):
        starts, sizes = cut.start[cut.text == number], cut.length[cut.text == number]
        assert (starts[0], starts[-1] + sizes[-1]) == (0, length) and sizes.max() <= room
        assert (starts[1:] == (starts + sizes)[:-1] - (overlap or 0)).all() and (sizes[1:] > (overlap or 0)).all()
