from itertools import pairwise

import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.udfs.tone.measures import chosen_measures

MEASURES = chosen_measures("regulation_g")
NON_GAAP = [
    ("Our [adjusted segment operating profit] rose.", "adjusted_earnings"),
    ("[Adjusted EPS] was $1.10.", "adjusted_eps"),
    ("[Adjusted net income] fell.", "revised_net_income"),
    ("[Adjusted* gross margin] held.", "adjusted_margin"),
    ("The [adjusted effective tax rate] was 20%.", "adjusted_tax_rate"),
    ("On an [adjusted basis], we broke even.", "adjusted_other"),
    ("Margin was 12%, [as adjusted].", "adjusted_other"),
    ("[Adjusted EBITDA] doubled.", "ebitda"),
    ("[Organic net sales] fell.", "organic"),
    ("Tin grew 4% [organically].", "organic"),
    ("Sales rose in [constant currency].", "constant_currency"),
    ("Sales in Peru rose 5% [in local currency].", "constant_currency"),
    ("[Excluding the flood charge], earnings were flat.", "excluding_items"),
    ("Revenue [excluding] Tinco grew 3%.", "excluding_items"),
    ("[Without this gain], income would have fallen.", "excluding_items"),
    ("Earnings [before special items] rose.", "excluding_items"),
    ("[Core net interest margin] was 3.1%.", "core_earnings"),
    ("[Underlying revenue] grew.", "underlying"),
    ("[Pro forma net income] was $2 million.", "pro_forma"),
    ("Same-store [NOI] rose.", "noi"),
    ("[Net debt] fell.", "net_debt"),
    ("[Tangible book] value rose.", "tangible_equity"),
    ("The margin on a [fully taxable-equivalent] basis was 3%.", "tax_equivalent"),
    ("It is [not a substitute for GAAP] results.", "non_gaap"),
    ("Rivals define [similarly titled measures] otherwise.", "non_gaap"),
]
GAAP = [
    "Cost of sales, exclusive of depreciation and amortization, rose 5%.",
    "Note 9 has a reconciliation of the statutory tax rate to ours.",
    "A reconciliation of segment profit to income follows.",
    "Unbilled revenue rose.",
    "Our revised EPS guidance is $2.",
    "Earnings per share were adjusted for the stock split.",
    "We have adjusted revenue for the error.",
    "A fair value adjustment lowered income.",
    "Risk-adjusted returns were good.",
    "Operating cash flows consist of net income adjusted for non-cash items.",
    "Same-store sales, excluding fuel, rose 2%.",
    "The Tier 1 ratio, excluding the impact of gains, grew to 11%.",
    "Headcount, excluding interns, fell 3%.",
    "Core deposits and our core business grew 5%.",
    "The underlying assets lost value.",
    "We seek organic growth and acquisitions.",
    "Sales of organic foods rose 5%.",
    "Costs are denominated in local currency, and rose 3%.",
    "Pro forma earnings give effect to the merger.",
    "Net debt repayments were $5 million.",
    "Our statements are prepared in accordance with GAAP.",
]


def mentions(sentence, measures=MEASURES):
    found = [(each.measure, sentence[each.start : each.end]) for each in measures.find(sentence)]
    assert not found or pc.match_substring_regex(sentence, measures.prefilter).as_py()
    return found


def unmarked(text):
    return text.replace("[", "").replace("]", "")


@pytest.mark.parametrize(("marked", "measure"), NON_GAAP)
def test_a_mention_has_its_measure_and_its_words(marked, measure):
    assert mentions(unmarked(marked)) == [(measure, marked[marked.index("[") + 1 : marked.index("]")])]


@pytest.mark.parametrize("sentence", GAAP)
def test_the_same_words_in_other_senses(sentence):
    assert mentions(sentence) == []


@given(
    case=st.sampled_from(NON_GAAP),
    letters=st.sampled_from([str, str.upper]),
    gap=st.sampled_from([" ", "\n", "  ", "\xa0", "\r\n"]),
    before=st.sampled_from(["", "İzmir: ", "😀 "]),
)
def test_spacing_and_case_move_no_offset(case, letters, gap, before):
    marked = before + letters(case[0]).replace(" ", gap)
    assert mentions(unmarked(marked)) == [(case[1], marked[marked.index("[") + 1 : marked.index("]")])]


@given(st.lists(st.sampled_from([word for text, _ in NON_GAAP for word in unmarked(text).split()]), max_size=30))
def test_mentions_never_overlap(words):
    found = list(MEASURES.find(" ".join(words)))
    assert all(one.end <= other.start for one, other in pairwise(found))


def test_the_papers_list_stays_a_choice():
    sentence = "Organic sales rose, as the reconciliation of unbilled revenue shows."
    assert [name for name, _ in mentions(sentence, chosen_measures("paper"))] == ["reconciliation", "unbilled_revenue"]
    assert [name for name, _ in mentions(sentence)] == ["organic"]


@pytest.mark.parametrize("choice", ["regulation_g", "paper"])
def test_a_users_phrases_count_under_either_choice(choice):
    measures = chosen_measures(choice, 'mine = ["organic sales", "reconciliation"]')
    assert mentions("Organic sales: see the reconciliation.", measures) == [
        ("mine", "Organic sales"),
        ("mine", "reconciliation"),
    ]
