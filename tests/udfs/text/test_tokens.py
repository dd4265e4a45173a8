import random

import pytest

from finlake.udfs.changes.similarity import _tokens_of, _tokens_of_sentences
from finlake.udfs.text.tokens import Tokenizer
from finlake.udfs.tone.categories import words_of, words_of_sentences
from finlake.udfs.tone.lexicon import stems_of, stems_of_sentences

PIECES = [*" " * 12, *"\n\t\xa0\x1c'’“.,-−($5_sİΣ", "May", "No.", "NO.", "in", "of", "the", "nbsp", "Losses", "1,200"]


def spelled_out(tokens):
    return [[tokens.vocabulary[number] for number in tokens.of(range(n, n + 1))] for n in range(len(tokens.lengths))]


@pytest.mark.parametrize(
    ("tokenizer", "split"),
    [(words_of_sentences, words_of), (stems_of_sentences, stems_of), (_tokens_of_sentences, _tokens_of)],
)
def test_cutting_at_spaces_changes_no_token(tokenizer, split):
    draw = random.Random(0)
    texts = ["".join(draw.choices(PIECES, k=draw.randint(0, 12))) for _ in range(10_000)]
    for some in (texts, [], [""], ["May 5"]):
        assert spelled_out(tokenizer(some)) == list(map(split, some))


def test_a_worked_example():
    tokens = Tokenizer(str.split)(["a bb a", "", "bb  a a", "a a"])
    assert tokens.totals(tokens.each(len)).tolist() == [4, 0, 4, 2]
    assert tokens.places().tolist() == [0, 1, 2, 0, 1, 2, 0, 1]
    short = tokens.where(lambda token: len(token) == 1)
    assert spelled_out(short) == [["a", "a"], [], ["a", "a"], ["a", "a"]]
    assert (len(set(tokens.keys())), len(set(short.keys()))) == (4, 2)
