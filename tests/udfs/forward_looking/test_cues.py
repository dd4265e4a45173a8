import pyarrow as pa

from finlake.udfs.forward_looking.cues import cues_of

FORWARD = {
    "We expect tin prices to rise.": "expect",
    "Management does not anticipate a strike.": "anticipate",
    "The mill will reopen soon.": "will",
    "We’ll add a third kiln.": "we'll",
    "It's going to be a hard winter.": "it's going to",
    "Margins are expected to narrow.": "are expected",
    "We plan to sell the quarry.": "we plan to",
    "Our goal is to halve scrap.": "our goal is to",
    "Freight should be about $4 million.": "should be about",
    "We are raising our full-year guidance.": "raising our full-year guidance",
    "The above guidance assumes a mild winter.": "guidance assumes",
    "Comparisons get easier next quarter.": "next quarter",
    "The mine will turn profitable.": "will",
    "Sales were lower than expected, but we expect a rebound.": "expect",
    "We expect an impairment of $5 million.": "expect",
    "And tin sales to be between $4 million and $5 million.": "to be between $4",
    "We think growth this year would be around 6%.": "we think growth this year would be around 6",
    "The new facility opens in 2026.": "2026",
}
NOT_FORWARD = [
    "Sales of tin rose.",
    # The safe harbour.
    "Forward-looking statements include what we expect of tin.",
    "Actual demand for tin will differ from our estimates.",
    "They use “expect” and “will”.",
    "There can be no assurance that the mill will reopen.",
    "A strike may hurt sales.",
    "We leave these out when we are forecasting demand.",
    # The past.
    "Sales were better than expected.",
    "The kiln was expected to start in June.",
    "We did not anticipate the flood.",
    "Sales were above the top of our guidance of $5 million.",
    # Accounting and contracts.
    "Expected credit losses rose.",
    "We record an allowance when it is probable that a loan will not be repaid.",
    "If the kiln is idle, we will test it for wear.",
    "The guidance is effective for us in 2026.",
    "The notes mature in 2031.",
    "We paid into the pension plans to close the gap.",
    "This table should be read with the notes.",
    # A call's own course.
    "I'll now turn to costs.",
    "Ann will discuss the kilns.",
    "Thanks, Will, for joining.",
    "A replay will be ready at noon.",
    "What do you expect for next year?",
    "I was wondering what you expect of tin.",
]


def cues(texts, year=2024):
    return cues_of(pa.array(texts, pa.string()), pa.array([year] * len(texts), pa.int32())).to_pylist()


def test_expectations_plans_and_forecasts():
    assert dict(zip(FORWARD, cues(list(FORWARD)), strict=True)) == FORWARD


def test_what_only_resembles_them():
    assert {text: cue for text, cue in zip(NOT_FORWARD, cues(NOT_FORWARD), strict=True) if cue} == {}


def test_a_year_counts_only_if_it_is_later_than_the_documents_own():
    texts = ["The kiln opens in 2025.", "Output doubles from 2020 levels by 2030.", "We run 2050 looms."]
    assert cues(texts, 2024) == ["2025", "2030", None]
    assert cues(texts, 2025) == [None, "2030", None]
    assert cues(texts, None) == [None, None, None]


def test_next_years_fiscal_year_may_be_the_present_one():
    assert cues(["Here are our results for fiscal 2025.", "The kiln opens in fiscal 2026."]) == [None, "2026"]


def test_spacing_and_case_make_no_difference():
    plain = [text for text in (*FORWARD, *NOT_FORWARD) if "Will" not in text]
    gaps = ["\n", "  ", "\xa0", " \r\n", "\t"]
    texts = [case(text).replace(" ", gap) for gap in gaps for case in (str, str.upper) for text in plain]
    assert cues(texts) == [FORWARD.get(text) for text in plain] * 2 * len(gaps)


def test_no_sentences():
    assert cues([]) == [] and cues([""]) == [None]
