from dataclasses import replace

import numpy as np
import pytest

from finlake.models import risk_classifier, tuning
from finlake.models.encoder import Encoder
from finlake.models.roles import sifi_encoder, tuned_encoder


def test_returns_are_compared_over_the_months_that_both_firms_have():
    rising, falling = {n: 0.01 * n for n in range(1, 25)}, {n: -0.02 * n for n in range(13, 40)}
    cosines = tuning.return_cosines([rising, falling, {1: 0.5}]).numpy()
    assert cosines[0, 1] == cosines[1, 0] == pytest.approx(-1)
    assert np.isfinite(cosines).sum() == 2


@pytest.mark.parametrize("losses", [["sector", "name"], ["returns"]])
def test_tuning_parts_firms_by_what_it_is_given(tiny_model, tmp_path, monkeypatch, losses):
    monkeypatch.setattr(tuning, "_LEARNING_RATE", 2e-3)
    model, random = replace(sifi_encoder(tiny_model), window=16), np.random.default_rng(0)
    texts = [" ".join([*random.choice(list("cdefgh"), 6), "ab"[n % 2]]) for n in range(40)]
    paths = [dict(enumerate(random.normal(size=24))) for _ in range(2)]
    firms = [
        tuning.Firm(text, "xy"[n % 2] if "sector" in losses else None, paths[n % 2] if "returns" in losses else {})
        for n, text in enumerate(texts)
    ]
    assert tuning.tune(model, firms, 25, 0, tmp_path)["losses"] == losses

    def gap(encoder):
        vectors = Encoder(replace(encoder, is_normalized=True)).encode(texts).vectors
        return (vectors[::2] @ vectors[::2].T).mean() - (vectors[::2] @ vectors[1::2].T).mean()

    assert gap(tuned_encoder(model, tmp_path)) > gap(model) + 0.2
    assert tuning.tune(model, [replace(firm, sector="x", returns={}) for firm in firms], 1, 0, tmp_path) is None


def test_the_classifier_reads_neighbours_and_its_committee_doubts_what_it_never_saw(tmp_path):
    """A neutral sentence is a risk if the one before it is."""
    risk, other, neutral = np.eye(3, 8, dtype=np.float32)
    passages = [
        risk_classifier.Passage(np.array([first, neutral]), np.full(2, target), np.ones(2))
        for first, target in [(risk, 1), (other, 0)] * 20
    ]
    assert risk_classifier.train(passages, passages[:2], 0, tmp_path)["held_out_f1"] == 1
    chances = risk_classifier.probabilities(tmp_path, [each.vectors for each in passages[:2]] + [risk[None]])
    assert chances.round().tolist() == [1, 1, 0, 0, 1]
    assert risk_classifier.votes(tmp_path, passages[0].vectors, 0).tolist() == [1, 1]
    blends = [risk_classifier.votes(tmp_path, (a * risk + (1 - a) * other)[None], 0)[0] for a in np.linspace(0, 1, 101)]
    assert any(0 < share < 1 for share in blends)
