import re
from importlib.resources import files

import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from finlake.errors import BadInput
from finlake.udfs.tone.deltas import LexiconScores, Sentence, model_tones
from finlake.udfs.tone.lexicon import lexicon_of, stems_of
from finlake.udfs.tone.measures import Measures, read_phrases
from finlake.udfs.tone.paired import Cluster, moments_of, paired_test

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
    scores = LexiconScores(sentences, {"mine": LEXICON})
    assert [tones.tone for group in ([0], [1, 2]) for tones in scores.tones(group)] == [1 / 2, 0]
    [tones] = scores.tones(range(3))
    assert (tones.tone, tones.tone_without, tones.delta) == (1 / 7, 0, -1 / 7)
    model = model_tones(sentences)
    assert (model.tone, model.tone_without) == pytest.approx((0.2, -0.2))


def test_nothing_left_is_null_and_not_zero():
    sentences = [Sentence("EBITDA improved.", True, 1.0)]
    for tones in (*LexiconScores(sentences, {"mine": LEXICON}).tones([0]), model_tones(sentences)):
        assert (tones.tone_without, tones.delta) == (None, None)


def test_the_t_test_agrees_with_scipy():
    before, after = [0.1, 0.3, 0.2, 0.5], [0.0, 0.3, 0.25, 0.2]
    deltas = [b - a for a, b in zip(before, after, strict=True)]
    result = paired_test([moments_of(deltas[:2]), moments_of(deltas[2:])], [Cluster(1, each) for each in deltas])
    assert result.t_value_unclustered == pytest.approx(result.t_value)
    assert (result.t_value, result.p_value) == pytest.approx(tuple(stats.ttest_rel(after, before)))
    assert result.p_value_lower == pytest.approx(stats.ttest_rel(after, before, alternative="less").pvalue)


@pytest.mark.parametrize("deltas", [[0.1], [0.1, 0.1, 0.1]])
def test_deltas_that_do_not_vary_have_no_t_value(deltas):
    assert paired_test([moments_of([each]) for each in deltas], [Cluster(1, each) for each in deltas]).t_value is None


def test_the_t_test_is_clustered_by_company():
    """The mean is 3, and the companies' residuals sum to -3, 0 and 3. So the variance is 3/2 * 18 / 6**2."""
    result = paired_test([moments_of([1, 2, 3, 2, 4, 6])], [Cluster(2, 1 + 2), Cluster(1, 3), Cluster(3, 2 + 4 + 6)])
    assert (result.companies, result.t_value) == pytest.approx((3, 3 / 0.75**0.5))
    assert result.p_value == pytest.approx(1 - (12 / 14) ** 0.5)  # Student's t with two degrees of freedom
    assert result.t_value_unclustered == pytest.approx(3 / (16 / 5 / 6) ** 0.5)


@pytest.mark.parametrize("clusters", [[Cluster(3, 0.6)], [Cluster(2, 0.1 + 0.3), Cluster(1, 0.2)]])
def test_companies_whose_means_do_not_vary_have_only_the_unclustered_t(clusters):
    result = paired_test([moments_of([0.1, 0.3, 0.2])], clusters)
    assert (result.t_value, result.p_value, result.t_value_unclustered) == (None, None, pytest.approx(12**0.5))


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


USERS = read_phrases([BUILT_IN, 'own = ["(a+b)", "r&d spend", "partners\' capital", "Résultat net", "NOI", "s"]'])
USERS_MEASURES = Measures(USERS)


@given(
    phrase=st.sampled_from([phrase for phrases in USERS.values() for phrase in phrases]),
    case=st.sampled_from([str, str.upper, str.title]),
    gap=st.sampled_from([" ", "-", ", ", "\n", " & "]),
    before=st.sampled_from(["", "Our ", "Adjusted ", "(", "é "]),
)
def test_no_shortcut_hides_a_measure(phrase, case, gap, before):
    sentence = (
        before + re.sub(r"(?i)(?<!\band) (?!and\b)", gap, phrase if phrase.isupper() else case(phrase)) + " rose."
    )
    assert [found.end for found in USERS_MEASURES.find(sentence)][-1:] == [len(sentence) - len(" rose.")]
    assert pc.match_substring_regex(sentence, USERS_MEASURES.prefilter).as_py()


def test_the_prefilter_rules_out_ordinary_sentences():
    assert not pc.match_substring_regex("We opened “ten” stores.", Measures(read_phrases([BUILT_IN])).prefilter).as_py()


def test_ordinary_words_are_not_measures():
    assert mentions("Debit cards, the effort, ffo and GAAP net income rose.") == []


def test_users_extend_the_list():
    assert mentions("Organic sales (a+b) rose.", 'organic = ["organic sale", "(a+b)"]') == [
        ("organic", "Organic sales"),
        ("organic", "(a+b)"),
    ]
    with pytest.raises(BadInput, match="list of phrases"):
        read_phrases(["organic = [3]"])
