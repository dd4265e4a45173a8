from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finlake.errors import BadInput
from finlake.udfs import files
from finlake.udfs.calls.call import read_calls
from finlake.udfs.details import Given, details_of
from finlake.udfs.text.sentences import spoken_sentences
from tests.udfs.calls.layouts import LAYOUTS, TURNS, plain, seeking_alpha, streetevents, table
from tests.udfs.edgar.test_filing import HEADER, document

START = datetime(2024, 4, 25, 21, tzinfo=UTC)


def read(text, name="call.txt", options=None, side=None):
    extra = Given(details_of(options or {}), side and next(files.find(str(side))))
    [call] = read_calls(text if isinstance(text, bytes) else text.encode(), name, extra)
    return call


def turns_of(call):
    return [(turn.speaker, turn.role, turn.part, call.text[turn.start : turn.end]) for turn in call.turns]


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_speech_and_nothing_else(name):
    call = read(LAYOUTS[name](), name)
    first = name == "capital_iq.txt"  # it names nobody
    assert [turn[first:] for turn in turns_of(call)] == [turn[first:] for turn in TURNS]
    assert call.text == "\n\n".join(turn[3] for turn in TURNS)
    assert call.call_layout == name.split(".")[0]
    if name != "plain.txt":
        assert (call.fiscal_year, call.fiscal_quarter, call.call_on) == (2024, 1, date(2024, 4, 25))
    assert call.call_at == (None if name.startswith(("plain", "capital", "fmp", "table")) else START)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", [name for name in LAYOUTS if not name.endswith("xml")])
def test_a_file_saved_on_windows(name, encoding):
    text = LAYOUTS[name]()
    assert read(text.replace("\n", "\r\n").encode(encoding), name) == read(text, name)


def test_a_call_is_public_only_once_it_is_over():
    timed = read(seeking_alpha())
    assert (timed.available_at, timed.available_basis) == (START.replace(hour=23), "call_end")
    assert (timed.ticker, timed.company, timed.call_zone) == ("ZZM", "Marrow Tin Inc.", "America/New_York")
    zoneless = read(LAYOUTS["fmp.json"](), "call.json")
    assert (zoneless.available_at, zoneless.call_at) == (datetime(2024, 4, 26, 13, 30, tzinfo=UTC), None)
    assert read(LAYOUTS["fmp.json"](), "call.json", {"zone": "ET"}).call_at == START


def test_options_fill_gaps_and_a_side_table_corrects(tmp_path):
    bare = read(plain())
    assert bare.available_at is None and "--date" in bare.warning and "--ticker" in bare.warning
    filled = read(plain(), options={"ticker": "zzm", "date": "2024-04-25 17:00 ET", "period": "2024Q1"})
    assert (filled.ticker, filled.call_at, filled.fiscal_quarter, filled.warning) == ("ZZM", START, 1, None)
    assert read(seeking_alpha(), options={"ticker": "OTHER"}).ticker == "ZZM"
    assert read(plain(), "in/ZZM_2024_Q1.txt").ticker == "ZZM"
    (tmp_path / "side.csv").write_text("File;Ticker;CIK\nCall.txt;ZZN;77\nother.txt;ZZO;78\n")
    corrected = read(seeking_alpha(), "/in/call.txt", side=tmp_path / "side.csv")
    assert (corrected.ticker, corrected.cik, corrected.call_at) == ("ZZN", 77, START)


@pytest.mark.parametrize(
    "label",
    ["[00:01:02] {}: ", "01:02 {}: ", "{} (01:02): ", "{} 00:01:02\n", "**{}**: ", "**{}:** "],
)
def test_what_adorns_a_name(label):
    assert turns_of(read("\n".join(label.format(turn[0]) + turn[3] for turn in TURNS))) == TURNS


def test_factsets_labels():
    text = plain().replace("Bo Poe: ", "<Q - Bo Poe - Quoin Bank>: ").replace("Ann Roe: Tin", "<A - Ann Roe>: Tin")
    assert turns_of(read(text)) == TURNS


@pytest.mark.parametrize("name", ["Şule Poe", "More Tin", "Amy Roe"])
def test_names_that_are_rare_or_like_words_or_like_another(name):
    turns = [tuple(each.replace("Bo Poe", name).replace("Why", "Why, with tin,") for each in turn) for turn in TURNS]
    assert turns_of(read(plain(turns))) == turns


def test_fields_and_topics_are_no_speakers():
    heading = "Marrow Tin, Inc. (NYSE: ZZM) Q1 2024 Call\nCall Date: April 25, 2024\nFiscal Year: 2024\n"
    turns = [TURNS[0], (*TURNS[1][:3], "Thank you.\nGreater China: Sales rose.\nAdjusted EBITDA: It fell."), *TURNS[2:]]
    call = read(heading + plain(turns))
    assert (turns_of(call), call.ticker, call.call_on) == (turns, "ZZM", date(2024, 4, 25))


@pytest.mark.parametrize("notice", ["Read Next", "Comments (2)", "This article was written by"])
def test_readers_comments_are_no_speech(notice):
    assert turns_of(read(f"{plain()}\n{notice}\nCy Doe: I would sell this one.")) == TURNS


def test_speech_that_looks_like_a_notice_stays():
    ending = "See the\npresentation\nfor our\ndefinitions.\nNext, page 2.\nNext, page 3.\nNext, page 4."
    assert read(plain([*TURNS[:4], (*TURNS[4][:3], ending)])).text.split()[-15:] == ending.split()


def test_an_empty_turn_swallows_no_heading():
    turns = [*TURNS[:2], (*TURNS[0][:3], ""), *TURNS[2:], (*TURNS[2][:3], "")]
    assert turns_of(read(streetevents(turns))) == TURNS


def test_a_call_without_its_remarks_says_so():
    assert "only the Q&A" in read(streetevents(TURNS[2:])).warning


def test_an_unknown_layout_is_kept_whole_with_a_warning():
    text = "Minutes\nSales rose in the quarter. Somebody asked why, and was told that tin was cheap.\n"
    call = read(text)
    assert (call.text, call.turns, call.call_layout) == (text, None, "unknown")
    assert "unsegmented" in call.warning


def test_a_filed_transcript_is_public_with_its_filing():
    filed = HEADER.replace("10-K", "8-K") + document("See the exhibit.", "8-K")
    paragraphs = "".join(f"<p>{turn[0].upper()}: {turn[3]}</p>" for turn in TURNS)
    call = read(filed + document(f"<html><body>{paragraphs}</body></html>", "EX-99.1"))
    assert (call.doc_id, call.cik) == ("9999999901-10-000007_EX-99.1", 9999999901)
    assert call.available_basis == "acceptance"
    assert [turn[1:] for turn in turns_of(call)] == [turn[1:] for turn in TURNS]
    assert read_calls((filed + document("Sales rose.", "EX-99.1")).encode(), "news.txt", Given()) == []


def test_a_bad_row_refuses_its_own_call_only():
    other = table().replace("ZZM", "ZZN").replace(";3;", ";x;").split("\n", 3)[3]
    good, bad = read_calls(f"{table()}\n{other}".encode(), "calls.csv", Given())
    assert turns_of(good) == TURNS
    assert bad.reason.startswith("line 10: `turn`")


def test_a_transcribers_note_is_no_sentence():
    text = "Please hold. [Operator Instructions] Go ahead, Mr. Poe."
    assert [text[a:b] for a, b in spoken_sentences(text, 0, len(text))] == ["Please hold.", "Go ahead, Mr. Poe."]


WORDS = st.sampled_from(
    ["tin", "sales", "rose", "4.5%", "$12", "U.S.", "Europe,", "margin:", "Q2", "(net)", "we", "&", "it's", "--", "so"]
)
SPEECH = st.lists(WORDS, min_size=1, max_size=30).map(lambda words: f"Well, we think {' '.join(words)} today.")


@settings(max_examples=150)
@given(st.sampled_from(sorted(LAYOUTS)), st.lists(SPEECH, min_size=5, max_size=5))
def test_no_spoken_word_is_lost(name, speeches):
    call = read(LAYOUTS[name]([(*turn[:3], speech) for turn, speech in zip(TURNS, speeches, strict=True)]), name)
    assert [turn[3] for turn in turns_of(call)] == speeches


@settings(max_examples=400)
@given(st.sampled_from(sorted(LAYOUTS)), st.integers(0, 2500), st.integers(0, 400), st.text(max_size=8))
def test_a_damaged_file_is_read_or_refused_with_a_reason(name, start, length, noise):
    text = LAYOUTS[name]()
    start %= len(text)
    with suppress(BadInput):
        for call in read_calls((text[:start] + noise + text[start + length :]).encode(), name, Given()):
            assert all(0 <= turn.start < turn.end <= len(call.text) for turn in getattr(call, "turns", None) or [])
