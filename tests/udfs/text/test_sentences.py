import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.udfs.text.sentences import laid_out_sentences, loose_sentences


def loose(text):
    return [text[start:end] for start, end in loose_sentences(text, 0, len(text))]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Sales rose 4.5% to $1.2 billion.", "Costs fell."],
        [
            "Marrow Inc. Class A shares fell in the U.S. Virgin Islands.",
            "We sold Tin Co.",
            "The sale closed.",
        ],
        ["Mr. A. Smith adopted SFAS No. 123 on Jan. 1, 2006.", "2007 was calm."],
        ["He called it “a record.”", "iPads sold well."],
        ["See Item 1A. Risk Factors for more.", "Is it enough?", "No.", "It is not."],
        ["In Marrow v. Tin, 12 F.3d 45 (2d Cir. 1994), we won."],
    ],
)
def test_splitting(sentences):
    assert loose(" ".join(sentences)) == sentences


def test_ready_text_loses_headings_page_numbers_and_tables():
    text = "Results\nSales rose because of\nhigher prices.\n40\n|\nSales\t120\t110\n\n• Costs fell;\n• Margins rose."
    assert loose(text) == ["Sales rose because of\nhigher prices.", "Costs fell;", "Margins rose."]


def test_lines_without_full_stops_are_sentences_only_where_the_text_is_not_wrapped():
    spoken = [f"In week {n} we sold more tin to our oldest customers than we had planned to" for n in range(5)]
    spoken += ["Let me turn to costs", "They are paid in U.S\ndollars", "I will stop there"]
    assert loose("\n".join(["Prepared Remarks", *spoken])) == spoken
    wrapped = "We sold more tin than we had planned, and most of it went to\nMarrow, which is our oldest\ncustomer, "
    wrapped += "for the plant that it has been building since the spring near the\nriver that bounds its land."
    assert loose("\n".join([wrapped] * 6)) == [wrapped] * 6


@pytest.mark.parametrize(
    "sentence",
    [
        "EBITDA was $120, $110 and $95 in 2015, 2014 and 2013, or 12%, 11% and 10% of sales.",
        "Record Free Cash Flow of $50 Million",
        "Sales fell.",
    ],
)
def test_prose_that_looks_like_a_table_or_a_heading(sentence):
    text = f"{sentence} We know why." if sentence.endswith(".") else f"• {sentence}"
    assert sentence in [text[start:end] for start, end in laid_out_sentences(text, 0, len(text), [])]


def test_a_table_that_another_parser_put_on_one_line():
    assert loose("Sales rose. Sales $ 120 $ 110 $ 95 Costs 80 75 (70) Tax 5 4 3") == ["Sales rose."]


def test_a_headline_alone_is_a_sentence():
    assert loose("Profit Rises") == ["Profit Rises"]


def test_a_filing_loses_tables_and_headings():
    text = "Item 7. Management's Discussion.\nNet Sales. Sales rose in the year.\nThe row ends.\tIt does.\nCosts fell."
    table = (text.index("The row"), text.index("\nCosts"))
    assert [text[a:b] for a, b in laid_out_sentences(text, 0, len(text), [table])] == [
        "Sales rose in the year.",
        "Costs fell.",
    ]


@given(
    st.lists(
        st.sampled_from(["Sales rose", ".", " ", "\n", "\n\n", "U.S.", "• ", "(a) ", "”", "12", "The", "\r\n", "😀"])
        | st.text(max_size=3),
        max_size=30,
    )
)
def test_spans_are_trimmed_ordered_and_apart(pieces):
    text = "".join(pieces)
    for spans in (loose_sentences(text, 0, len(text)), list(laid_out_sentences(text, 0, len(text), []))):
        bounds = [bound for span in spans for bound in span]
        assert bounds == sorted(bounds)
        assert all(text[start:end] and text[start:end] == text[start:end].strip() for start, end in spans)
