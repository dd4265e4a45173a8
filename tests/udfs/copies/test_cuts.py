import json
import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.errors import BadInput
from finlake.udfs.calls.call import read_calls
from finlake.udfs.copies.cuts import (
    is_edit_of_text,
    is_start_of_row,
    is_start_of_text,
    prefix_checksums,
    table_has_end,
    text_has_end,
)
from finlake.udfs.details import Given
from finlake.udfs.tabular.rows import read_rows
from tests.udfs.calls.layouts import seeking_alpha
from tests.udfs.edgar.test_filing import HEADER, document, read


def prose(seed, sentences=60):
    words = ["tin", "glass", "prices", "rose", "fell", "our", "plant", "café", "demand", "in", "March", "sharply"]
    draw = random.Random(seed)
    return [" ".join(draw.choices(words, k=12)).capitalize() + "." for _ in range(sentences)]


PAGE = ("<html><body>" + "".join(f"<p>{each} &amp; more</p>" for each in prose(0)) + "</body></html>").encode()


@given(st.integers(30, len(PAGE) - 30))
def test_a_page_that_is_cut_anywhere_is_known_by_its_text(size):
    assert not text_has_end(PAGE[:size])
    with suppress(BadInput):
        assert is_start_of_text(read(PAGE[:size], "a.htm").text, read(PAGE, "a.htm").text)


@pytest.mark.parametrize("place", [0, 30, 57])
def test_an_edit_is_no_cut(place):
    whole = prose(0)
    edited = [*whole[:place], "Less.", *whole[place + 1 :]]
    assert not is_start_of_text(" ".join(edited), " ".join(whole))
    assert is_edit_of_text(" ".join(prose(1, 600) + edited), " ".join(prose(1, 600) + whole))


def test_another_text_with_the_same_opening_is_neither():
    one, other = (" ".join(prose(0, 5) + prose(seed, length)) for seed, length in ((1, 40), (2, 60)))
    assert not is_start_of_text(one, other) and not is_edit_of_text(one, other)


def test_a_transcript_that_is_cut_in_its_last_turn():
    whole, part = (read_calls(seeking_alpha().encode()[:size], "a.txt", Given())[0].text for size in (None, -20))
    assert is_start_of_text(part, whole)


@given(st.floats(0.001, 1e9).map(lambda number: f"{number:.3f}"), st.sampled_from(["", "-"]), st.data())
def test_a_number_that_is_cut_anywhere(written, sign, data):
    part, whole = float(sign + written[: data.draw(st.integers(1, len(written)))]), float(sign + written)
    assert is_start_of_row({"close": part}, {"close": whole}) == (part != whole)


@pytest.mark.parametrize(("part", "whole"), [(9, 251.3), (251.4, 251.3), (2513, 251.3), (200, 251.3), (2.5, 251.3)])
def test_a_corrected_number_is_no_cut(part, whole):
    assert not is_start_of_row({"close": part}, {"close": whole})


@pytest.mark.parametrize(
    ("part", "whole"),
    [
        ({"close": 100, "adj_close": 100}, {"close": 100, "adj_close": 66.7}),
        ({"value": 1.2}, {"value": 1.2e9}),
        ({"daily_return": 1.25}, {"daily_return": 0.0125}),
        ({"available_at": "2023-02-02T14:30"}, {"available_at": "2023-02-16T14:30"}),
        ({"available_at": "2020-02-18T14:30"}, {"available_at": "2023-02-16T14:30"}),
    ],
    ids=["factor", "billions", "percent", "day", "year"],
)
def test_a_value_that_is_worked_out_from_a_cut_cell(part, whole):
    assert is_start_of_row(part, whole)


@given(st.integers(1, len(PAGE)), st.integers(0, int(len(PAGE) / 1.05)))
def test_the_checksums_of_a_file_tell_a_cut_from_an_edit(size, place):
    assert prefix_checksums(PAGE).startswith(prefix_checksums(PAGE[:size]))
    assert not prefix_checksums(PAGE).startswith(prefix_checksums(PAGE[:place] + b"#" + PAGE[place + 2 :]))


def test_which_files_show_that_they_are_whole():
    submission = (HEADER + document("<html>Text.</html>")).encode()
    assert text_has_end(submission + b"</SEC-DOCUMENT>\n") and not text_has_end(submission)
    assert text_has_end(json.dumps([{"a": 1}]).encode()) and not text_has_end(b'{"a": 1}\n{"a": 2}\n')
    for encoding in ("utf-8", "utf-16", "utf-16-be"):
        assert table_has_end("a,b\r\n1,2\r\n".encode(encoding)) and not table_has_end("a,b\n1,2".encode(encoding))


def test_a_last_row_that_alone_lacks_cells_and_a_line_break():
    full = "date,open,close\n" + "2024-01-02,250,251\n" * 3
    assert "cut off" in read_rows(f"{full}2024-01-03,2".encode(), ["date"])[-1].fault
    for typed in (f"{full}2024-01-03,2\n", f"{full}2024-01-03,2,3", f"{full}2024-01-03\n2024-01-04,2"):
        assert not any(row.fault for row in read_rows(typed.encode(), ["date"]))
