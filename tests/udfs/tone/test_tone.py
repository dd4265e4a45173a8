from importlib.resources import files

import pytest
from scipy import stats

from finlake.errors import BadInput
from finlake.udfs.tone.deltas import Sentence, lexicon_tones, model_tones
from finlake.udfs.tone.lexicon import lexicon_of, stems_of
from finlake.udfs.tone.measures import Measures, read_phrases
from finlake.udfs.tone.paired import moments_of, paired_test

LEXICON = lexicon_of([("positive", "improving"), ("positive", "firm"), ("negative", "firm"), ("negative", "losses")])
BUILT_IN = (files("finlake.conf") / "non_gaap_measures.toml").read_text()


def test_stems():
    assert stems_of("Our non-GAAP losses were NOT up nbsp in Q4 2020; we don't go.") == [
        "nongaap",
        "loss",
        "dont",
    ]


def test_a_worked_example():
    # Stems: margin improv | firm report loss | ebitda improv
    sentences = [
        Sentence("Margins improved.", False, 0.5),
        Sentence("The firm reported a loss.", False, -0.9),
        Sentence("EBITDA improved.", True, 1.0),
    ]
    [tones] = lexicon_tones(sentences, {"mine": LEXICON})
    assert (tones.tone, tones.tone_without, tones.delta) == (1 / 7, 0, -1 / 7)
    model = model_tones(sentences)
    assert (model.tone, model.tone_without) == pytest.approx((0.2, -0.2))


def test_nothing_left_is_null_and_not_zero():
    sentences = [Sentence("EBITDA improved.", True, 1.0)]
    for tones in (*lexicon_tones(sentences, {"mine": LEXICON}), model_tones(sentences)):
        assert (tones.tone_without, tones.delta) == (None, None)


def test_the_t_test_agrees_with_scipy():
    before, after = [0.1, 0.3, 0.2, 0.5], [0.0, 0.3, 0.25, 0.2]
    deltas = [b - a for a, b in zip(before, after, strict=True)]
    result = paired_test([moments_of(deltas[:2]), moments_of(deltas[2:])])
    assert (result.t_value, result.p_value) == pytest.approx(tuple(stats.ttest_rel(after, before)))
    assert result.p_value_lower == pytest.approx(stats.ttest_rel(after, before, alternative="less").pvalue)


@pytest.mark.parametrize("deltas", [[0.1], [0.1, 0.1, 0.1]])
def test_deltas_that_do_not_vary_have_no_t_value(deltas):
    assert paired_test([moments_of([each]) for each in deltas]).t_value is None


def mentions(sentence, *extra):
    return [(m.measure, sentence[m.start : m.end]) for m in Measures(read_phrases([BUILT_IN, *extra])).find(sentence)]


@pytest.mark.parametrize(
    ("words", "measure"),
    [
        ("Adjusted EBITDA", "ebitda"),
        ("EBITDAR", "ebitdar"),
        ("earnings before interest, taxes, depreciation & amortization", "ebitda"),
        ("Earnings Before Interest and Taxes", "ebit"),
        ("free cash\nflows", "free_cash_flow"),
        ("non‑GAAP", "non_gaap"),
        ("adjusted net income per share", "adjusted_eps"),
        ("adjusted net losses", "revised_net_income"),
        ("FFO", "ffo"),
    ],
)
def test_variants(words, measure):
    assert mentions(f"Our ({words}) rose.") == [(measure, words)]


def test_ordinary_words_are_not_measures():
    assert mentions("Debit cards, the effort, ffo and GAAP net income rose.") == []


def test_users_extend_the_list():
    assert mentions("Organic sales (a+b) rose.", 'organic = ["organic sale", "(a+b)"]') == [
        ("organic", "Organic sales"),
        ("organic", "(a+b)"),
    ]
    with pytest.raises(BadInput, match="list of phrases"):
        read_phrases(["organic = [3]"])
