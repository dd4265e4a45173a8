import numpy as np
import pytest

from finlake.udfs.drift.clusters import cluster, keywords, nearest

TRUTH = np.repeat([2, 0, 1], [10, 30, 20])
BLOBS = (np.eye(12)[TRUTH] + np.random.default_rng(0).normal(0, 0.05, (60, 12))).astype(np.float32)


@pytest.mark.parametrize("method", ["kmeans", "affinity"])
def test_clusters_are_found_and_numbered_by_size_whatever_the_vectors_lengths(method):
    found = cluster(BLOBS * np.linspace(1, 50, 60, dtype=np.float32)[:, None], method, None, 0)
    assert found.labels.tolist() == TRUTH.tolist()
    assert found.silhouette > 0.7
    labels, distances = nearest(np.eye(12)[[1, 7]] * 9, found.centres)
    assert labels[0] == 1
    assert distances[0] < 0.3 < 1.2 < distances[1]


def test_a_fixed_number_of_clusters():
    assert len(cluster(BLOBS, "kmeans", 5, 0).centres) == 5


@pytest.mark.filterwarnings("ignore:All samples have mutually equal")
@pytest.mark.parametrize("method", ["kmeans", "affinity"])
def test_equal_vectors_are_one_cluster(method):
    found = cluster(np.ones((6, 4), np.float32), method, None, 0)
    assert (found.labels.tolist(), len(found.centres), found.silhouette) == ([0] * 6, 1, None)


def test_keywords_set_a_cluster_apart():
    river = ["The bank of the river was steep.", "A river bank was flooded."] * 5
    money = ["The bank made a steep loan.", "The loan of the bank doesn't pay."] * 5 + ["A bank by the river."]
    assert keywords([river, money], "bank") == [["river", "flooded"], ["loan", "made", "pay"]]
