from collections import Counter

import pytest

from finlake.udfs.tabular.packaged_lists import packaged_lists, read_packaged_list
from finlake.udfs.tone.categories import (
    CATEGORIES,
    NEGATED,
    Categories,
    added_up,
    readability,
    sizes,
    syllables,
    words_of_sentences,
)
from finlake.udfs.tone.editions import entries_in

LIST = Categories([("positive", "good"), ("negative", "loss"), ("uncertainty", "may"), ("weak modal", "may")])


def totals(count, *sentences):
    """Without the counts that are 0."""
    return +added_up(count(words_of_sentences(sentences)), range(len(sentences)))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("A GOOD year, good-natured and goods.", {"positive": 2}),
        ("It was not a very good year.", {NEGATED: 1}),
        ("It wasn’t good.", {NEGATED: 1}),
        ("Not that it was good.", {"positive": 1}),
        ("ASU No. 2016-02 is good from May 31, 2020, or in May.", {"positive": 1}),
        ("Rates May Rise", {"uncertainty": 1, "weak_modal": 1}),
        ("There was no loss.", {"negative": 1}),
        ("The loss's size may grow.", {"negative": 1, "uncertainty": 1, "weak_modal": 1}),
    ],
)
def test_counts(sentence, expected):
    assert totals(LIST.count, sentence) == expected


def test_a_negation_stays_in_its_sentence():
    counts = LIST.count(words_of_sentences(["Good or not.", "Good.", "5%", "Never so good, no."]))
    assert (counts["positive"].tolist(), counts[NEGATED].tolist()) == ([1, 1, 0, 0], [0, 0, 0, 1])


def test_a_category_that_the_list_lacks_is_not_zero():
    counts = Counter(positive=5, negative=1, negated_positive=2)
    assert LIST.known(counts) == {**counts, "uncertainty": 0, "weak_modal": 0}
    assert LIST.tone(counts, 10) == 0.2
    assert LIST.tone(counts, 0) is Categories([]).tone(counts, 10) is None


def test_the_packaged_list_has_every_category():
    packaged = Categories(entries_in(read_packaged_list(packaged_lists()["loughran_mcdonald"])))
    assert set(packaged.known({})) == {*CATEGORIES, NEGATED}
    assert totals(packaged.count, "must might would") == {"strong_modal": 1, "weak_modal": 1, "uncertainty": 1}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("It was not GOOD.", {"words": 4, "positive": 1}),
        ("Zorblax was a loss-making 2020 q4_loss.", {"words": 2, "negative": 1}),
        ("It may, in May, or MAY.", {"words": 3, "uncertainty": 1, "weak_modal": 1}),
        ("The Mayor's loss", {"words": 2, "negative": 1}),
    ],
)
def test_counting_as_loughran_and_mcdonalds_parser_does(sentence, expected):
    entries = [("positive", "good"), ("negative", "loss"), ("uncertainty", "may"), ("weak_modal", "may")]
    theirs = Categories(entries, {"it", "was", "not", "or", "a", "2020"})
    assert +added_up(theirs.count_sentences(["", sentence, "Zorblax"]), range(3)) == expected


def test_the_plain_sets_of_words():
    assert (LIST.positive, LIST.negative) == ({"good"}, {"loss"})
    assert LIST and not Categories([]) and not Categories([]).positive


def test_readability():
    words = "the rate table sales taxes reduced expected management liability annual increasing paying"
    assert list(map(syllables, words.split())) == [1, 1, 2, 1, 2, 2, 3, 3, 5, 3, 3, 2]
    counts = totals(sizes, "The company grew 5% in 2020.", "Costs fell.")
    assert counts == {"sentences": 2, "words": 6, "syllables": 8, "complex_words": 1}
    assert readability(counts) == pytest.approx(
        {"fog": 0.4 * (3 + 100 / 6), "flesch_kincaid": 1.17 + 11.8 * 8 / 6 - 15.59}
    )
    assert readability(totals(sizes, "5%")) == {}
