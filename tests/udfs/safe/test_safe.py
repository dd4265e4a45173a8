import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import kstest

from finlake.udfs.safe.enrichment import enrichment, shuffles
from finlake.udfs.safe.graph import eigengap, graph_of


def clustered(clusters, size, spread=0.3):
    random = np.random.default_rng(0)
    return np.repeat(random.normal(size=(clusters, 16)), size, axis=0) + random.normal(0, spread, (clusters * size, 16))


def by_loop(neighbours, values, orders):
    """Each column's p-values and total, as the definition reads."""
    sums = np.array([[sum(values[n] for n in order[row > 0]) for order in orders.T] for row in neighbours])
    high = np.array([[np.mean(row >= own) for own in row] for row in sums])
    low = np.array([[np.mean(row <= own) for own in row] for row in sums])
    return high[:, 0], low[:, 0], -np.log10(np.minimum(1, 2 * np.minimum(high, low))).sum(0)


@settings(max_examples=20)
@given(top=st.sampled_from([1, 3, 1000, 10**9]), seed=st.integers(0, 99), count=st.integers(1, 8))
def test_it_agrees_with_a_plain_loop_with_and_without_ties(top, seed, count):
    values = np.random.default_rng(seed).integers(-top, top, 24, endpoint=True)
    neighbours = graph_of(clustered(3, 8), "knn", count).neighbours
    found = enrichment(neighbours, values / 10, 30, seed=1)
    high, low, totals = by_loop(neighbours.toarray(), values, shuffles(24, 30, 1))
    np.testing.assert_allclose([found.p_high, found.p_low], [high, low])
    np.testing.assert_allclose(found.totals, totals, atol=1e-9)
    assert found.baseline == pytest.approx(totals[1:].mean(), abs=1e-9)
    assert found.scores.sum() == pytest.approx(totals[0], abs=1e-9)


@pytest.mark.parametrize("count", [3, 20])
def test_sparse_and_dense_graphs_larger_than_a_block(count):
    neighbours, values = graph_of(clustered(3, 30), "knn", count).neighbours, np.arange(90) % 7
    sums = neighbours.toarray() @ values[shuffles(90, 1000, 0)]
    np.testing.assert_allclose(enrichment(neighbours, values, 1000, 0).p_high, (sums >= sums[:, :1]).mean(1))


@pytest.mark.parametrize("kind", ["knn", "radius"])
def test_a_variable_planted_on_a_cluster_stands_out(kind):
    values = np.random.default_rng(1).normal(size=200) + 3 * (np.arange(200) < 50)
    found = enrichment(graph_of(clustered(4, 50), kind, 10).neighbours, values, 1000, 0)
    assert found.totals[0] / found.baseline > 2
    assert found.p_value == 1 / 1001
    assert found.p_high[:50].max() < 0.01 and found.p_high.min() == 1 / 1001


def test_noise_has_a_ratio_near_one_and_uniform_p_values():
    neighbours, random = graph_of(clustered(4, 30), "knn", 10).neighbours, np.random.default_rng(2)
    found = [enrichment(neighbours, random.lognormal(size=120), 199, seed) for seed in range(200)]
    assert np.mean([each.totals[0] / each.baseline for each in found]) == pytest.approx(1, abs=0.05)
    assert kstest([each.p_value for each in found], "uniform").pvalue > 0.05


@pytest.mark.parametrize("clusters", [2, 3, 7])
def test_the_radius_leaves_as_many_components_as_the_eigengap_finds(clusters):
    vectors = clustered(clusters, 20, spread=0.1)
    graph, scaled = graph_of(vectors, "radius", 0), vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert eigengap(vectors) == graph.components == clusters
    assert (graph.neighbours.toarray() == (cdist(scaled, scaled) < graph.epsilon)).all()
    assert (graph_of(vectors, "radius", 0, 0.15).neighbours.toarray() == (cdist(scaled, scaled) < 0.15)).all()


@pytest.mark.parametrize(
    ("vectors", "epsilon", "fault"),
    [
        (clustered(2, 5), 0.5, "only 10 firms"),
        (clustered(3, 10, spread=0), 0.5, "same vector"),
        (clustered(3, 10), 2, "over half"),
        (clustered(3, 10), 0.001, "no neighbour"),
    ],
)
def test_a_degenerate_graph_is_named(vectors, epsilon, fault):
    assert fault in graph_of(vectors, "radius", 0, epsilon).fault
