import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.errors import BadInput
from finlake.udfs.edgar.forms import item_number, items_of, topic_of
from finlake.udfs.edgar.items import find_sections
from finlake.udfs.edgar.status import section_status

BODY = "We make glass and sell it to builders."
HEADINGS = {
    "1": "Item 1. Business",
    "1A": "Item 1A. Risk Factors",
    "2": "Item 2. Properties",
    "7": "Item 7. Management's Discussion and Analysis",
}
FILING = "\n".join(f"{heading}\n{BODY}" for heading in HEADINGS.values())
EXPECTED = {item: f"{heading}\n{BODY}" for item, heading in HEADINGS.items()}


def sections(text, form="10-K"):
    return {section.item: text[section.start : section.end] for section in find_sections(text, items_of(form))}


@pytest.mark.parametrize("page", ["\t4", ""])
def test_contents_are_not_headings_before_or_after_the_text(page):
    contents = "\n".join(heading + page for heading in HEADINGS.values())
    assert sections(f"{contents}\nPART I\n{FILING}") == EXPECTED
    assert sections(f"{FILING}\nSIGNATURES\n{contents}") == EXPECTED


def test_a_mention_does_not_end_a_section():
    text = FILING.replace(BODY, f"{BODY}\nItem 7 of this report says more.\nItem 1A, Risk Factors, does too.", 1)
    assert sections(text)["1"].endswith("does too.")
    assert sections(text)["7"] == EXPECTED["7"]


@pytest.mark.parametrize(
    "heading",
    [
        "ITEM NO. 7 - MANAGEMENT'S DISCUSSION",
        "I TEM 7:",
        "Item\t7\tMD&A",
        "Items 7 and 7A. Management's Discussion",
    ],
)
def test_odd_headings(heading):
    assert sections(FILING.replace(HEADINGS["7"], heading))["7"] == f"{heading}\n{BODY}"


def test_a_heading_repeated_on_later_pages_starts_at_the_first():
    text = f"{FILING}\n{HEADINGS['7']} (continued)\n{BODY}"
    assert sections(text)["7"].count(BODY) == 2


def test_part_lines_and_signatures_belong_to_no_section():
    assert sections(FILING.replace("Item 7.", "PART II\nItem 7.") + "\nSIGNATURES\nSigned.") == EXPECTED


def test_a_quarterly_report_has_two_parts():
    titles = [
        "1. Financial Statements",
        "2. Management's Discussion",
        "1. Legal Proceedings",
        "2. Unregistered Sales",
    ]
    found = sections("\n".join(f"Item {title}\n{BODY}" for title in titles), "10-Q/A")
    assert list(found) == ["I.1", "I.2", "II.1", "II.2"]


def test_other_forms_have_no_items():
    assert sections(FILING, "8-K") == {}


@pytest.mark.parametrize(("form", "item"), [("10-K405", "7"), ("10KSB", "6"), ("10-QSB", "I.2"), (None, "7")])
def test_where_each_form_has_its_mdna(form, item):
    assert topic_of(form, item) == "mdna"


@pytest.mark.parametrize(
    ("written", "form", "number"),
    [
        ("Item 7a.", "10-K", "7A"),
        ("item_1A", None, "1A"),
        ("Part I, Item 2", "10-Q", "I.2"),
        ("part2item1a", "10-Q", "II.1A"),
        ("1A", "10-Q", "II.1A"),
        ("Part II Item 7", "10-K", "7"),
        ("MD&A", "10-Q", "I.2"),
        ("10", None, "10"),
        ("Outlook", None, "Outlook"),
    ],
)
def test_written_items(written, form, number):
    assert item_number(written, form) == number


def test_an_item_of_either_part_is_refused():
    with pytest.raises(BadInput, match=r"I\.2 or II\.2"):
        item_number("2", "10-Q")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (
            "The discussion on pages 4 to 9 of the Annual Report is incorporated herein by reference.",
            "pointer",
        ),
        ("Reported on page 12 of the report to owners.", "pointer"),
        ("See Exhibit 13.", "pointer"),
        ("Not applicable.", "not_applicable"),
        ("", "not_applicable"),
        ("None of our debt bears a floating rate.", "found"),
        (f"{BODY} " * 20 + "See Note 4.", "found"),
    ],
)
def test_status(body, status):
    assert section_status(f"{HEADINGS['7']}\n{body}") == status


@given(
    st.lists(
        st.sampled_from([*HEADINGS.values(), BODY, "PART II", "SIGNATURES", "Item 7", "Item 2. Properties\t9", ""]),
        max_size=25,
    ),
    st.sampled_from(["10-K", "10-Q"]),
)
def test_sections_are_ordered_and_never_overlap(lines, form):
    text = "\n".join(lines)
    found = find_sections(text, items_of(form))
    bounds = [bound for section in found for bound in (section.start, section.end)]
    assert bounds == sorted(set(bounds))
    assert len({section.item for section in found}) == len(found)
    assert all(text.startswith("Item", section.start) for section in found)
