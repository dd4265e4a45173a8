import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.errors import BadInput
from finlake.udfs.keywords.term_lists import read_terms

TERMS = ["tariff*", "café tax", "word", "#MeToo"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "tariff*\ncafé tax\nword\n#MeToo",
        '# My list, of 2024\r\n\r\n tariff* \r\ncafé tax,\r\n"word"\r\n#MeToo\r\n\r\n',
        "tariff*  # duties too, and levies\ncafé tax\nword\n#MeToo",
        "tariff*, café tax, word, #MeToo\n",
        "Keywords\ntariff*\ncafé tax\nword\n#MeToo\n",
        "sep=;\nid;Term;note\n1;tariff*;a, b\n2;café tax;\n;;\n3;word\n4;#MeToo;\n",
        "My list\n\nbigram\tgroup\ntariff*\t1\ncafé tax\t1\nword\t2\n#MeToo\t2\n",
    ],
)
def test_a_list_is_read_as_it_is_saved(text, encoding):
    assert read_terms(text.encode(encoding)) == TERMS


def test_a_workbook_is_read():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for term in ["Terms", *TERMS, 232]:
        book.active.append([None, term])
    book.save(saved)
    assert read_terms(saved.getvalue()) == [*TERMS, "232"]


@pytest.mark.parametrize("text", ["tariff\nAcme, Inc.", "name,group\ntariff,trade", "term\nAcme, Inc."])
def test_cells_that_may_not_be_terms_are_refused(text):
    with pytest.raises(BadInput, match=r"line \d has 2 cells"):
        read_terms(text.encode())


def test_a_header_is_no_term_and_a_cell_may_have_two_lines():
    assert read_terms(b"term,group\n") == [] and read_terms(b'"trade\nwar"\nduty') == ["trade\nwar", "duty"]
    with pytest.raises(BadInput, match="quotes"):
        read_terms(b'"trade war\nduty')


@given(st.text('ab*,;\t"\n\r# \0') | st.text())
def test_any_text_gives_terms_or_a_message(text):
    try:
        terms = read_terms(text.encode())
    except BadInput:
        return
    assert all(each and each == each.strip() for each in terms)
