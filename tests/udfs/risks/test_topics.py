from math import log

import numpy as np
import pytest
from scipy.sparse import csc_array

from finlake.udfs.risks.description import coherence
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


def test_lda_topics_are_compared_on_the_words_that_both_know():
    now = Topics(np.array([[0.0, 1, 1], [1, 0, 0]]), np.array(["flood", "new", "tax"]), 0)
    then = Topics(np.array([[1.0, 1, 0], [0, 0, 1]]), np.array(["flood", "old", "tax"]), 0)
    assert now.likeness(then).tolist() == [[0, 1], [1, 0]]
