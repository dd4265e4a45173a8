import random
import re

import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.udfs.numerals import extraction
from finlake.udfs.numerals.attachment import entities, token_f1
from finlake.udfs.numerals.extraction import numerals
from finlake.udfs.numerals.masking import in_masked, in_sentence, masked


def read(text):
    return [(each.value, each.unit, each.kind) for each in numerals(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$1.2 billion", [(1.2e9, "USD", "money")]),
        ("$ 2,507 million", [(2.507e9, "USD", "money")]),
        ("C$4.1bn or €5m", [(4.1e9, "CAD", "money"), (5e6, "EUR", "money")]),
        ("3 million euros", [(3e6, "EUR", "money")]),
        ("$0.57 per diluted share", [(0.57, "USD", "per_share")]),
        ("7 cents a share", [(0.07, "USD", "per_share")]),
        ("20% or 20 per cent", [(20, "%", "percent")] * 2),
        ("twenty-five percent", [(25, "%", "percent")]),
        ("1,5 %", [(1.5, "%", "percent")]),
        ("40 basis points, a 2 percentage-point rise", [(40, "bp", "points"), (2, "pp", "points")]),
        ("3.5x", [(3.5, "x", "multiple")]),
        ("1,200 stores", [(1200, None, "quantity")]),
        ("2 million shares", [(2e6, "share", "quantity")]),
        ("a 10-year note", [(10, "year", "duration")]),
        ("$(1.2) million", [(-1.2e6, "USD", "money")]),
        ("was ($0.05)", [(-0.05, "USD", "money")]),
        ("(5)%, -3% and negative 4%", [(-5, "%", "percent"), (-3, "%", "percent"), (-4, "%", "percent")]),
        ("€5 ($6)", [(5, "EUR", "money"), (6, "USD", "money")]),
        ("a rise (5%) in sales", [(5, "%", "percent")]),
        ("sales ($359 million) rose", [(3.59e8, "USD", "money")]),
        ("5-7%", [(5, "%", "percent"), (7, "%", "percent")]),
        ("5% -7%", [(5, "%", "percent"), (7, "%", "percent")]),
        ("$30 to $50 million", [(3e7, "USD", "money"), (5e7, "USD", "money")]),
        ("between $3 and $5 billion", [(3e9, "USD", "money"), (5e9, "USD", "money")]),
        ("$3.10-3.20", [(3.1, "USD", "money"), (3.2, "USD", "money")]),
        ("$500 to $2 million", [(500, "USD", "money"), (2e6, "USD", "money")]),
        ("$2.50 and $3 million", [(2.5, "USD", "money"), (3e6, "USD", "money")]),
        ("$5, $6 and $7 million, respectively", [(each, "USD", "money") for each in (5e6, 6e6, 7e6)]),
        ("$5 million or $0.90 a share", [(5e6, "USD", "money"), (0.9, "USD", "per_share")]),
        ("$2 a share or $5 million", [(2, "USD", "per_share"), (5e6, "USD", "money")]),
        ("$900 million-$1.2 billion, $5M-$7M", [(each, "USD", "money") for each in (9e8, 1.2e9, 5e6, 7e6)]),
        ("$100 billion-plus, the low $30 millions", [(1e11, "USD", "money"), (3e7, "USD", "money")]),
        ("thirty (30) days or ten (10)%", [(30, "day", "duration"), (10, "%", "percent")]),
        ("of ($2.5 million), and was (5.2%)", [(-2.5e6, "USD", "money"), (-5.2, "%", "percent")]),
        ("Japan ($700 million)", [(7e8, "USD", "money")]),
        ("plus or minus $0.10", [(0.1, "USD", "money")]),
        ("9 3/8% or 5-1/4% notes", [(9.375, "%", "percent"), (5.25, "%", "percent")]),
        ("Cdn$5m; CAD $5 million; $5 million CAD", [(5e6, "CAD", "money")] * 3),
        ("$0.16 cents; 50 euro cents", [(0.16, "USD", "money"), (0.5, "EUR", "money")]),
        ("of –5%; in 2018 -5%", [(-5, "%", "percent"), (2018, None, "date"), (-5, "%", "percent")]),
        ("$0.50 and $1.2 million, respectively", [(0.5, "USD", "money"), (1.2e6, "USD", "money")]),
        ("up 5% to $9 million", [(5, "%", "percent"), (9e6, "USD", "money")]),
        ("in 2018 to 5%", [(2018, None, "date"), (5, "%", "percent")]),
        ("March 31, 2020", [(31, None, "date"), (2020, None, "date")]),
        ("Q4 dollar sales in FY19", [(4, None, "date"), (19, None, "date")]),
        ("Note 4, 10-K, 3M, 401(k), (1)", [(each, None, "reference") for each in (4, 10, 3, 401, 1)]),
        ("1/2 of them", [(None, None, "quantity")]),
        ("one of our two hundred fifty million", []),
    ],
)
def test_value_unit_and_kind(text, expected):
    assert read(text) == expected


@given(
    cents=st.integers(1, 10**9),
    scale=st.sampled_from([("", 0), (" thousand", 3), (" Million", 6), ("bn", 9)]),
    gap=st.sampled_from(["", " ", "\xa0"]),
    grouping=st.sampled_from([",", ""]),
)
def test_any_amount_is_read_exactly(cents, scale, gap, grouping):
    amount = f"${gap}{cents // 100:{grouping}}.{cents % 100:02}{scale[0]}"
    [found] = numerals(text := f"Net sales were {amount}, a record.")
    assert (text[found.start : found.end], found.value) == (amount, float(f"{cents}e{scale[1] - 2}"))


PIECES = [*"0159$€%().,-/ x\n٣İ#@", " to ", " million", " of ", "sales", " was ", "Q", "two", " and ", " with ", " net"]


@given(st.lists(st.sampled_from([*PIECES, " value", " The ", ", respectively", " $5 "])))
def test_any_text_gives_spans_in_order(pieces):
    found = numerals(text := "".join(pieces))
    bounds = [at for each in found for at in (each.start, each.figure_start, each.figure_end, each.end)]
    assert bounds == sorted(bounds) and len({each.start for each in found}) == len(found)
    assert all(text[slice(*span)].strip() for span in entities(text, found) if span)


def test_no_shortcut_hides_a_numeral():
    pieces = [*extraction._CURRENCIES, *extraction._WORDS, *"5(.)-−–%_é", "Negative ", "MINUS ", "ſix", "FİVE", "Ten"]
    pieces += [" ", " million", " percent", "7"] * 15
    draw = random.Random(0)
    texts = ["".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in range(20_000)]
    everywhere = re.compile(extraction._NUMERAL.pattern.removeprefix(extraction._OPENING), re.X)
    assert everywhere.pattern != extraction._NUMERAL.pattern
    for text, passes in zip(texts, pc.match_substring_regex(texts, extraction.PREFILTER).to_pylist(), strict=True):
        spans = [match.span() for match in everywhere.finditer(text)]
        assert [match.span() for match in extraction._NUMERAL.finditer(text)] == spans
        assert passes or not spans
    assert not pc.match_substring_regex("Someone often “weighs” money.", extraction.PREFILTER).as_py()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Revenue fell 20%.", ["Revenue"]),
        ("In 2023, our gross margin was 41%, against 39%.", [None, "gross margin", "gross margin"]),
        ("We had net gains of $6 million and $2 million of bad debts.", ["net gains", "bad debts"]),
        ("We saw a 5% increase in ticket sales.", ["ticket sales"]),
        ("Sales rose 3%, while costs fell 2%.", ["Sales", "costs"]),
        ("Sales in Peru rose 3%.", ["Sales in Peru"]),
        ("Rent as a percentage of sales was 4%.", ["Rent as a percentage of sales"]),
        ("Cash provided by bakeries was $4 million.", ["Cash provided by bakeries"]),
        ("Royalties, which we collect by mail, were $4 million.", ["Royalties"]),
        ("Tuition receivable, net was $4 million.", ["Tuition receivable"]),
        ("Net gains (losses) on timber were $4 million.", ["Net gains (losses) on timber"]),
        ("U.S. ferry tolls were $4 million.", ["U.S. ferry tolls"]),
        ("Fleet Matters The insured tonnage was 400.", ["insured tonnage"]),
        ("We had repair and dredging costs of $4 million.", ["repair and dredging costs"]),
        ("We had barges with a book value of $4 million.", ["barges"]),
        ("The storm reduced ticket sales by 4%.", ["ticket sales"]),
        ("Demand was shown by a 4% rise in bookings.", ["bookings"]),
        ("Of this, $4 million was related to dredging.", ["dredging"]),
        ("I believe that freight revenue will be up 4%.", ["freight revenue"]),
        ("Fuel, wages and tolls were $1, $2 and $3, respectively.", ["Fuel", "wages", "tolls"]),
        ("We had $1 and $2 of bonds and loans, respectively.", ["bonds", "loans"]),
        ("Fees and tolls were $1 and $2 in 2021 and 2020, respectively.", [*["Fees and tolls"] * 2, None, None]),
        ("Fees and tolls were $1, $2 and $3, respectively.", ["Fees and tolls"] * 3),
    ],
)
def test_rules_attach(text, expected):
    assert [span and text[slice(*span)] for span in entities(text, numerals(text))] == expected


def test_token_f1():
    text = "net cash flow was net"
    assert [token_f1(text, said, (0, 13)) for said in ((0, 13), (4, 13), (18, 21), None)] == [1, 0.8, 0, 0]


def test_offsets_survive_masking():
    text = "Sales of 1,200 units"
    hidden = masked(text, 9, 14)
    assert hidden[in_masked(15, 9, 14) :] == "units" and in_sentence(hidden.index("units"), 9, 14) == 15
