import pytest

from finlake.udfs.changes.similarity import only_in, similarity


def test_a_worked_example():
    one, other = map(str.split, ("sales rose and sales held", "sales fell and held"))
    assert similarity(one, other) == pytest.approx((4 / (7 * 4) ** 0.5, 3 / 5, 1 - 2 / 5))
    assert similarity(one, one) == (1, 1, 1)
    assert similarity(one, one[::-1])[:2] == (1, 1)
    assert similarity(one, []) is None


def test_sentences_that_are_new():
    before = ["We sell “ropes”.", "Sales were $1,200.5 million.", "Debt is low."]
    now = ["Debt is not low.", 'WE  sell "ropes"', "Sales were $1,300.5 million.", "We sell “ropes”."]
    assert only_in(now, before) == [(0, False), (2, True)]
    assert only_in(before, now) == [(1, True), (2, False)]
    assert only_in(["We made $(3.2).", "We made -$3.2.", "We made $ 3.2"], ["We made $3.2."]) == [(0, True), (1, True)]
