import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.udfs.volatility.cues import answer_cues, guidance_cues, range_widths, revisions


@pytest.mark.parametrize(
    ("sentence", "widths"),
    [
        ("We expect earnings of $1.90 to $2.10 per share.", [0.1]),
        ("Our outlook is between €90 million and €110 million.", [0.2]),
        ("Sales are expected to range from $900 million to $1.1 billion.", [0.2]),
        ("Guidance is $9-$11 million for sales and $19 to $21 million for costs.", [0.2, 0.1]),
        ("We moved our guidance from $1.90 to $2.10.", []),
        ("We lifted our guidance by $40 million to $60 million.", []),
        ("Our guidance is up $0.05 to $3.20.", []),
        ("We expect $90 million and $110 million for the two plants.", []),
        ("We expect growth of 4% to 5% in 2020 to 2021.", []),
        ("Prices were $90 to $110 last year.", []),
    ],
)
def test_a_range_is_two_forecast_amounts_of_money(sentence, widths):
    assert list(range_widths(sentence)) == pytest.approx(widths)


@given(st.integers(100, 999), st.integers(1, 99), st.sampled_from([" to $", "-$", " – $", "\xa0to\xa0$"]))
def test_a_width_does_not_depend_on_how_the_range_is_typed(low, width, link):
    found = range_widths(f"We expect ${low}{link}{low + width} million.")
    assert list(found) == pytest.approx([width / (low + width / 2)])


@pytest.mark.parametrize(
    ("sentence", "directions"),
    [
        ("So we’re raising our full-year sales guidance.", [1]),
        ("We have lowered the top end of our outlook.", [-1]),
        ("We cut our sales forecast and are reaffirming our margin guidance.", [-1, 0]),
        ("We aren’t raising our guidance today.", []),
        ("Last quarter we raised our guidance.", []),
        ("We are raising our tax rate guidance.", []),
        ("We are lowering our guidance for capital expenditures.", []),
        ("We are raising our guidance for the year on lower costs.", [1]),
        ("That increased our confidence in the outlook.", []),
        ("Sales increased 5%, at the lower end of our guidance.", []),
    ],
)
def test_a_revision_is_of_guidance_and_made_now(sentence, directions):
    assert list(revisions(sentence)) == directions


def test_hedges_count_by_word_and_non_answers_by_turn():
    answers = ["I think it is kind of flat.", "That kind of thing we don’t disclose, and it is too early to say."]
    assert answer_cues(answers) == {"hedging_share": 2 / 21, "non_answer_share": 0.5}


def test_what_was_not_said_is_missing_and_not_zero():
    assert answer_cues([]) == answer_cues([" "]) == guidance_cues([]) == {}
    assert guidance_cues(["Sales rose."]) == {"guidance_ranges": 0, "guidance_width": None, "guidance_direction": None}
