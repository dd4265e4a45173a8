import random
from string import ascii_lowercase

import numpy as np
import pytest

from finlake.udfs.risks.lost import lost_passages
from finlake.udfs.risks.omissions import Sentence, omissions


def sentence(number):
    """Fifteen words that no other sentence has."""
    chance = random.Random(number)
    return " ".join("".join(chance.choices(ascii_lowercase, k=8)) for _ in range(15)) + "."


TEXTS = [sentence(number) for number in range(30)]
REPORT = [Sentence(1 + number // 15, text) for number, text in enumerate(TEXTS)]
PEERS = dict.fromkeys((1, 2), np.array([9, 9, 9, 9]))


def test_a_removed_passage_is_lost_and_a_moved_or_edited_one_is_not():
    edited = [text.replace(text.split()[3], "changed") for text in TEXTS]
    assert lost_passages(TEXTS, edited[20:] + edited[:5] + edited[9:20]) == [(5, 9, pytest.approx(4))]


def test_a_stock_sentence_does_not_split_a_passage_and_kept_text_does():
    assert [each[:2] for each in lost_passages(TEXTS, [TEXTS[2], *TEXTS[6:25]])] == [(0, 6), (25, 30)]


def test_reports_without_words_lose_nothing():
    assert lost_passages(["1.", "-"], ["2."]) == []


def test_a_cut_is_found_although_the_report_says_more_than_its_peers():
    [found] = omissions(REPORT[:20] + REPORT[24:], REPORT, PEERS)
    assert found == (2, 4 / 0.8, 1, 9, 11, 15, TEXTS[20])


def test_a_rewritten_passage_is_no_cut_nor_is_one_that_peers_do_not_report():
    assert not list(omissions(REPORT[:26] + [Sentence(2, sentence(100 + n)) for n in range(4)], REPORT, PEERS))
    assert not list(omissions(REPORT[:26], REPORT, PEERS | {2: np.array([9, 1, 0, 0])}))


def test_a_cut_counts_for_less_in_a_report_that_has_lost_much_else():
    scores = {each.topic: each.score for each in omissions(REPORT[9:26], REPORT, PEERS)}
    assert scores == pytest.approx({1: 9 / (0.8 + 0.4 * 2), 2: 4 / (0.8 + 0.4 * 3)})


def test_a_gap_counts_for_less_if_the_previous_report_had_it():
    [alone], [again] = (omissions(REPORT[:15], previous, PEERS) for previous in ([], REPORT[:15]))
    assert alone == (2, pytest.approx(3 / (0.72**0.5 + 0.7), abs=1e-6), 1, 9, 0, None, None)
    assert (again.score, again.previous_sentences) == (pytest.approx(alone.score - 0.6), 0)


def test_a_topic_that_only_half_of_the_peers_cover_is_no_gap():
    assert not list(omissions(REPORT[:15], [], PEERS | {2: np.array([9, 9, 0, 0])}))
