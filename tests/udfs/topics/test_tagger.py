import random

import numpy as np
import pytest

from finlake.errors import FinlakeError
from finlake.udfs.topics.tagger import Corpus, Tagger, fit_topics
from finlake.udfs.topics.tree import Tree
from finlake.udfs.topics.words import Vocabulary, word_vectors
from tests.trades import RISKS

TREE = Tree.of([("cyber", "people", "hackers"), ("staff", "people", "strikes"), ("flood", None, "storms")])
TEXTS = [" ".join(random.Random(n).choices(list(RISKS.values())[n % 4].split(), k=5)) for n in range(200)]


def test_probabilities_multiply_down_the_tree():
    assert (TREE.labels, TREE.parents) == (["flood", "people", "cyber", "staff"], [-1, -1, 1, 1])
    assert TREE.downwards(np.array([[0.1, 0.5, 0.8, 0.2]])).tolist() == [[0.1, 0.5, 0.4, 0.1]]


def test_pseudo_documents_teach_texts_without_the_keyword_and_repeat_with_a_seed(tmp_path):
    found = []
    for _ in range(2):
        fit_topics(TREE, Corpus(TEXTS, [""] * 200, [[]] * 200, None), None, 0, tmp_path)
        found.append(Tagger.load(tmp_path).probabilities(["malware on servers", "a drought", "pensions", "12"], None))
    assert (found[0] > 0.5).tolist() == [[0, 1, 1, 0], [1, 0, 0, 0], [0, 1, 0, 1], [0, 0, 0, 0]]
    assert found[0].tolist() == found[1].tolist()


def test_a_keyword_that_the_texts_lack_is_named(tmp_path):
    tree = Tree.of([("a", None, "storms"), ("b", None, "zeppelins")])
    with pytest.raises(FinlakeError, match="zeppelins"):
        fit_topics(tree, Corpus(TEXTS, [""] * 200, [[]] * 200, None), None, 0, tmp_path)


def test_a_shared_source_brings_words_together():
    texts, sources = [["tin"], ["ore"], ["wool"]] * 2, [["mines"], ["mines"], ["farms"]] * 2
    words = Vocabulary.of(texts)
    tin, ore, wool = word_vectors(words, words.counts(texts), [[]] * 6, sources, 0)
    assert tin @ ore > 0.05 and tin @ wool == pytest.approx(0, abs=1e-6)
