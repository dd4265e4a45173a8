from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, cosine, jensenshannon, pdist

from finlake.udfs.drift.distances import components, distances, p_value
from finlake.udfs.drift.divergence import divergence, jsd
from finlake.udfs.drift.groups import Groups, dimensions_of, generator

COUNTS = st.lists(st.integers(0, 9), min_size=4, max_size=4).filter(any)


def each_its_own_document(labels):
    return Groups(labels, list(map(str, range(len(labels)))), 2)


@given(COUNTS, COUNTS)
def test_jsd_of_two_groups_is_scipys(one, other):
    shares = np.array([one, other]) / [[sum(one)], [sum(other)]]
    assert jsd(shares) == pytest.approx(np.nan_to_num(jensenshannon(one, other, base=2)) ** 2, abs=1e-12)


@pytest.mark.parametrize(
    ("shares", "bits"),
    [
        (np.eye(3), np.log2(3)),
        ([[0.2, 0.8]] * 5, 0),
        ([[1, 0], [0, 1], [0.5, 0.5]], 1 - 1 / 3),
        ([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0.5, 0.5]], 0.5 + 3 / 8 * np.log2(8 / 3) + 3 / 8 - 1 / 4),
    ],
)
def test_jsd_of_more_groups(shares, bits):
    assert jsd(np.array(shares, float)) == pytest.approx(bits, abs=1e-12)


def test_groups_count_equally_whatever_their_size():
    found = divergence(each_its_own_document(list("aaaaaabb")), np.array([0] * 6 + [0, 1]), 0, None)
    assert found.shares.tolist() == [[1, 0], [0.5, 0.5]]
    assert found.jsd == pytest.approx(jensenshannon([1, 0], [0.5, 0.5], base=2) ** 2)
    assert found.from_mean == pytest.approx([jensenshannon(row, [0.75, 0.25], base=2) ** 2 for row in found.shares])


def test_the_correction_takes_away_what_chance_gives():
    random, groups = np.random.default_rng(0), each_its_own_document(list("abcd") * 10)
    found = [divergence(groups, random.integers(8, size=40), 99, random) for _ in range(100)]
    assert np.mean([each.jsd for each in found]) > 0.35
    assert np.mean([each.jsd_corrected for each in found]) == pytest.approx(0, abs=0.03)


def test_distances_equal_those_over_all_pairs():
    labels = np.array([*"aaabbbbbcccc", "rare", None])
    vectors = np.random.default_rng(0).normal(1, 1, (len(labels), 6))
    found, parts = distances(each_its_own_document(labels), vectors), [vectors[labels == name] for name in "abc"]
    between = [cdist(one, other, "cosine").mean() for one, other in combinations(parts, 2)]
    within = [pdist(part, "cosine").mean() for part in parts]
    assert found.apd.mean() == pytest.approx(np.mean(between))
    assert found.apd[0] == pytest.approx(np.mean(between[:2]))
    assert found.shift.mean() == pytest.approx(np.mean(between) - np.mean(within))
    assert found.shift[0] == pytest.approx(np.mean(between[:2]) - within[0] / 2 - np.mean(within[1:]) / 2)
    assert found.variation == pytest.approx([cosine(part.mean(0), vectors[:12].mean(0)) for part in parts])


def grouped(sizes, as_documents=True):
    """For documents of these sizes, by group."""
    documents = np.repeat(np.arange(sum(map(len, sizes))), np.concatenate(sizes))
    labels = np.repeat(np.arange(len(sizes)), list(map(sum, sizes)))
    ids = documents if as_documents else np.arange(len(labels))
    return documents, labels, Groups(list(map(str, labels)), list(map(str, ids)), 2)


def p_values(sizes, effect=0.0, as_documents=True, words=300, likeness=1):
    """`likeness` makes a document's uses resemble each other."""
    random, (documents, labels, groups), found = np.random.default_rng(1), grouped(sizes, as_documents), []
    for _ in range(words):
        shared, own = random.normal(size=(2, len(labels), 32))
        vectors = 3 + likeness * shared[documents] + own
        vectors[labels == 0, :4] += effect
        found.append(p_value(groups, vectors, 99, random))
    return np.array(found)


def test_p_values_hold_only_because_whole_documents_are_shuffled():
    sizes = [[1, 2, 9, 4, 4, 5]] * 3
    assert 0.02 < (p_values(sizes) <= 0.05).mean() < 0.08
    assert (p_values(sizes, as_documents=False, words=30) <= 0.05).mean() > 0.5
    assert (p_values(sizes, effect=4, words=30) <= 0.05).all()
    assert p_values(sizes, effect=9, words=5).min() == 1 / 100  # the true grouping counts, so p is never 0


UNEQUAL = [[[10] * 60, [1] * 20], [[1] * 200, [25] * 15], [[2] * 20, [3] * 30, [4] * 40, [5] * 50]]


@pytest.mark.parametrize("sizes", UNEQUAL)
def test_p_values_hold_where_the_groups_documents_differ_in_length(sizes):
    assert 0.015 < (p_values(sizes, likeness=0) <= 0.05).mean() < 0.095


@pytest.mark.parametrize("sizes", UNEQUAL)
@pytest.mark.parametrize("likeness", [0, 0.7])
def test_so_does_the_correction(sizes, likeness):
    random, (documents, _, groups) = np.random.default_rng(0), grouped(sizes)
    found = []
    for _ in range(60):
        usual, own = random.integers(4, size=(2, len(documents)))
        found.append(
            divergence(groups, np.where(random.random(len(own)) < likeness, usual[documents], own), 49, random)
        )
    assert np.mean([each.jsd_corrected for each in found]) == pytest.approx(0, abs=0.01)


def test_nothing_is_significant_without_a_difference_or_without_documents_to_shuffle():
    vectors = np.ones((8, 5), np.float32)
    assert p_value(each_its_own_document(list("aaaabbbb")), components(vectors), 99, generator(0, "a")) == 1
    single = Groups(list("aaaabbbb"), list("xxxxyyyy"), 2)
    assert p_value(single, vectors, 99, generator(0, "a")) is None
    assert divergence(single, np.arange(8) // 4, 99, generator(0, "a"))[:2] == (1, None)


def test_a_dimension_needs_two_groups_of_some_size():
    labels = [{"year": year, "kind": "call", "cik": str(n)} for n, year in enumerate("11223")] + [{}]
    [(name, groups)] = dimensions_of(labels, list("abcdef"), 2).items()
    assert (name, groups.names, groups.kept.tolist()) == ("year", ["1", "2"], [0, 1, 2, 3])
