import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from finlake.udfs.changes.similarity import Sentences, similarity
from finlake.udfs.tone.categories import words_of_sentences


def only_in(sentences, others):
    both = Sentences([*sentences, *others])
    return both.only_in(range(len(sentences)), range(len(sentences), len(sentences) + len(others)))


def test_a_worked_example():
    words = words_of_sentences(["Sales rose,", "and sales held.", "Sales fell and held.", "5%"])
    one, other, empty = map(words.of, (range(2), range(2, 3), range(3, 4)))
    assert similarity(one, other) == pytest.approx((4 / (7 * 4) ** 0.5, 3 / 5, 1 - 2 / 5))
    assert similarity(one, one) == (1, 1, 1)
    assert similarity(one, one[::-1])[:2] == (1, 1)
    assert similarity(one, empty) is None


@pytest.mark.parametrize("changed", [0.01, 0.2, 1])
def test_the_edit_distance_is_exact_however_much_has_changed(changed):
    random = np.random.default_rng(0)
    one = random.integers(900, size=3000)
    other = np.where(random.random(3000) < changed, random.integers(900, size=3000), one)[200:]
    assert similarity(one, other).edit_similarity == Levenshtein.normalized_similarity(one.tolist(), other.tolist())


def test_sentences_that_are_new():
    before = ["We sell “ropes”.", "Sales were $1,200.5 million.", "Debt is low."]
    now = ["Debt is not low.", 'WE  sell "ropes"', "Sales were $1,300.5 million.", "We sell “ropes”."]
    assert only_in(now, before) == [(0, False), (2, True)]
    assert only_in(before, now) == [(1, True), (2, False)]
    assert only_in(["We made $(3.2).", "We made -$3.2.", "We made $ 3.2"], ["We made $3.2."]) == [(0, True), (1, True)]
