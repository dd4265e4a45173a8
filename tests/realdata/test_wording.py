import pytest

from benchmarks.wording import DETECTORS, TARGETS, scores

pytestmark = pytest.mark.realdata


@pytest.mark.parametrize("part", ["development", "held-out"])
@pytest.mark.parametrize("label", TARGETS)
def test_the_model_labelled_sentences(label, part):
    found = {detector: scores(label, detector, part)["f1"] for detector in DETECTORS[label]}
    own = found.pop("finlake")
    assert own >= TARGETS[label] and own > max(found.values())
