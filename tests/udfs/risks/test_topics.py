from math import log

import numpy as np
import pytest
from scipy.sparse import csc_array

from finlake.udfs.risks.description import coherence
from finlake.udfs.risks.omissions import omissions
from finlake.udfs.risks.topics import Sentences, Topics, fit_topics, load_topics
from tests.trades import RISKS, risk_factor


def test_lda_finds_the_risks_and_leaves_unknown_words_without_a_topic(tmp_path):
    texts = [text for report in range(8) for risk in RISKS for text in risk_factor(risk, report, 5)]
    sentences = Sentences(texts, np.arange(160) // 20, np.arange(160) % 20, None)
    described = fit_topics(sentences, 12, 0, 0, tmp_path)
    assert sum(topic["sentences"] for topic in described) == 160
    assert all(any(set(topic["keywords"]) <= set(own.split()) for own in RISKS.values()) for topic in described)
    new = Sentences(["Hackers use malware.", "Zebras graze."], np.zeros(2, int), np.arange(2), None)
    cyber, unknown = load_topics(tmp_path).assign(new)[0]
    assert "hackers" in described[cyber]["keywords"] and unknown == -1


def test_neighbours_count_within_a_report_only():
    topics = Topics(np.eye(2), np.array(["flood", "tax"]), 2)
    texts = ["Flood flood flood.", "Tax.", "Flood flood flood."]
    assert topics.assign(Sentences(texts, np.array([0, 0, 0]), np.arange(3), None))[0].tolist() == [0, 0, 0]
    assert topics.assign(Sentences(texts, np.arange(3), np.zeros(3, int), None))[0].tolist() == [0, 1, 0]


def test_coherence_on_a_worked_example():
    is_present = csc_array(np.array([[1.0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1]]))
    assert coherence(is_present) == pytest.approx((log(0.25 / (0.5 * 0.25)) / -log(0.25) - 1 - 1) / 3)


def test_a_new_gap_outranks_an_old_one_and_a_minoritys_topic_is_no_gap():
    counts = np.array([[0.0, 0], [0, 0], [9, 9], [9, 0], [9, 0], [9, 0]])
    peers = {report: np.delete(np.arange(6), report) for report in range(6)}
    new, old = omissions(counts, np.arange(6), peers, {0: np.array([9.0, 0]), 1: np.zeros(2)})
    assert (new[:4], old[:4]) == ((0, 0, 0.8, 9), (1, 0, 0.8, 9))
    assert new.score - old.score == pytest.approx(3 * 3)
    assert list(omissions(counts, np.arange(6), {}, {})) == []


def test_a_topic_that_only_half_of_the_peers_cover_is_no_gap():
    counts = np.array([[0.0, 0], [9, 9], [9, 9], [9, 0], [0, 0]])
    assert [each.topic for each in omissions(counts, np.arange(5), {0: np.arange(1, 5)}, {})] == [0]
