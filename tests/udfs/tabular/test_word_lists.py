import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.errors import BadInput
from finlake.schemas.tone import CATEGORIES
from finlake.udfs.tabular import word_lists
from finlake.udfs.tabular.word_lists import open_word_list, read_word_list
from finlake.udfs.tone.editions import Listing


@pytest.mark.parametrize(
    "source",
    [
        "word,category\ngain,positive\nloss,negative\n",
        "My list\nTerm;Sentiment\nGAIN;Pos\n\nLoss;NEG\n",
        '"x","y"\n"gain",1\n"loss",-1\n',
        "word;score\ngain;１．５\nloss;(0,25)\n",
        "positive,negative\ngain,loss\n",
        "Words\nword,category\ngain,Positive.\nloss,ｎｅｇａｔｉｖｅ\n",
        '{"positive": ["gain"], "negative": ["LOSS"]}',
        "word,score\ngain,2\nloss,-1\nTotal,1\n",
        "Word,Negative,Positive\nGAIN,0,2009\nLOSS,2011,0\nTotal,2011,2009\n",
        "word;positive;negative\ngain;2.009;0e+00\n  \nloss;(2020);2,009E+03\n",
        "word,positive,negative\ngain,1,NA\nloss,N,Y\n",
        "Word,Seq_num,Negative,Positive\nGAIN,1,0,2009\nLOSS,2,2009,0\nCLOSE,3,-2020,0\nTABLE,4,0,0\n",
        "Entry,Positiv,Negativ,POS\nGAIN#1,Positiv,,\nGAIN#2,Positiv,,\nLOSS,,Negativ,\nTOP,,,POS\n",
    ],
)
def test_layouts(source):
    assert read_word_list(source.encode()) == [("negative", "loss"), ("positive", "gain")]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("word,score\ngain,1\nloss,-1\nslump,#REF!\n", "line 4.*a number in other rows"),
        ("positive,negative\ngain,loss\nthrive;slump\n", "line 3.*separator"),
        ("word\ngain\n", "`word` and `category`"),
        ("word,category\ngain,positive\nloss,\n", "line 3"),
        ("term,negative\ngain,positive\n", "line 2.*mark a word"),
        ("gain\nloss\n", "no header"),
        ("word,positive,negative\ngain,0.9,0.1\n", "mark a word"),
        ("word,label\ngain,1\nloss,0\n", "no word is negative"),
        ("positive,negative\n2009,0\n", "needs a column `word`"),
    ],
)
def test_faults(source, reason):
    with pytest.raises(BadInput, match=reason):
        read_word_list(source.encode())


def test_the_modal_column_of_older_master_files():
    source = b"word,positive,modal\ngain,2009,0\nmust,0,1\nlikely,0,2\nmight,0,3.0\n"
    assert read_word_list(source) == [("positive", "gain"), ("strong_modal", "must"), ("weak_modal", "might")]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row if isinstance(row, list) else [row])
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_workbook_with_a_sheet_for_each_category():
    found = open_word_list(
        workbook(
            Documentation=["About these lists", ["Category", "Words"], ["Negative", 3]],
            Negative=["NEGATIVE", False, "TERM"],
            Positive=[True],
            StrongModal=["MUST"],
        )
    )
    negative = {("negative", word) for word in ("negative", "false", "term")}
    assert found.entries == negative | {("positive", "true"), ("strong_modal", "must")}
    assert (found.understood.columns["strong_modal"], found.unread) == ("sheet StrongModal", ["sheet Documentation"])


@pytest.mark.parametrize(
    "rows",
    [
        ["Word", "LOSS", "SLUMP"],
        ["Negative", "loss", [], "slump"],
        ["Our own list", [], "LOSS", "SLUMP"],
        ["# saved in May", [None, "LOSS"], [None, "SLUMP"]],
        [["LOSS", 2009], ["CLOSE", -2020], ["SLUMP", 2011]],
        [["No", "Word", "Remark"], [1, "loss", "checked"], [2, "slump"]],
        [["word", "category"], ["loss", "negative"], ["slump", "negative"]],
    ],
)
def test_a_categorys_sheet_as_users_lay_it_out(rows):
    assert read_word_list(workbook(**{"LM negative words": rows})) == [("negative", "loss"), ("negative", "slump")]


def test_a_sheet_with_two_columns_of_text_and_no_header_is_refused():
    with pytest.raises(BadInput, match=r"sheet Negative, row 2.*several columns"):
        read_word_list(workbook(Negative=["LOSS", ["SLUMP", "checked"]]))


def test_a_file_that_is_named_after_its_category():
    source = b"; a comment\nMIGHT,2009\nMAYBE,-2020\n"
    assert open_word_list(source, "LoughranMcDonald_ModalWeak").entries == {("weak_modal", "might")}
    with pytest.raises(BadInput, match="no header"):
        open_word_list(source, "mine")


def test_the_master_dictionary_as_a_workbook():
    rows = [["Word", "Negative", "Positive"], [False, 2009, 0], ["CLOSE", -2020, 0], ["TOTAL", 0, 2012]]
    assert read_word_list(workbook(Master=rows)) == [("negative", "false"), ("positive", "total")]


def test_a_cell_with_several_categories():
    entries = read_word_list(b"word,category\nfelony,Negative; Litigious\ntariff,trade/policy\n")
    assert entries == [("litigious", "felony"), ("negative", "felony"), ("trade/policy", "tariff")]


@given(
    st.sampled_from(CATEGORIES[1:]),
    st.sampled_from(["", " ", "_", "-", "."]),
    st.sampled_from([str.upper, str.lower, str.title]),
    st.sampled_from(",;\t|"),
)
def test_any_case_and_separator_give_the_same_categories(category, joint, case, separator):
    written = joint.join(map(case, category.split("_")))
    for table in (f"word,category\ngain,positive\nx1,{written}", f"word,positive,{written}\ngain,1,0\nx1,0,1"):
        assert set(read_word_list(table.replace(",", separator).encode())) == {("positive", "gain"), (category, "x1")}


DATED = {Listing("negative", "loss", 2009), Listing("negative", "slump", 2011), Listing("negative", "shut", None, 2020)}


@pytest.mark.parametrize(
    "source",
    [
        b"Word,Negative,Positive\nLOSS,2009,0\nSLUMP,2011,0\nSHUT,-2020,0\nTABLE,-1,0\n",
        b"word;negative\nloss;2.009\nslump;2011,0\nshut;(2020)\n",
        workbook(
            Master=[["Word", "Negative", "Positive"], ["LOSS", 2009.0, 0], ["SLUMP", "2011", 0], ["SHUT", -2020, 0]]
        ),
        workbook(Negative=[["LOSS", 2009], ["SLUMP", 2011], ["SHUT", -2020]]),
    ],
    ids=["csv", "typed", "workbook", "sheet"],
)
def test_years_are_kept(source):
    assert open_word_list(source).listings == DATED


def test_a_count_beside_a_word_is_no_year():
    found = open_word_list(b"LOSS,2011\nSLUMP,35\n", "negative")
    assert found.listings == {Listing("negative", "loss"), Listing("negative", "slump")}


@given(st.dictionaries(st.from_regex("zz[a-z]{1,6}", fullmatch=True), st.integers(1990, 2050), min_size=1), st.data())
def test_any_years_with_either_sign(years, data):
    removed = data.draw(st.sets(st.sampled_from(sorted(years))))
    lines = [f"{word.upper()},0,{-year if word in removed else year}" for word, year in years.items()]
    assert open_word_list("\n".join(["Word,Negative,Positive", *lines]).encode()).listings == {
        Listing("positive", word, *((None, year) if word in removed else (year, None))) for word, year in years.items()
    }


def test_only_a_whole_master_file_gives_a_dictionary(monkeypatch):
    source = b"Word,Positive,Litigious,Source\nGAIN,2009,0,12of12inf\nNULL,0,0,12of12inf\nWEBCAST,0,0,10K_2014\n"
    assert not open_word_list(source).dictionary
    monkeypatch.setattr(word_lists, "_LEAST_DICTIONARY_WORDS", 3)
    found = {(each.word, each.added) for each in open_word_list(source).dictionary}
    assert found == {("gain", None), ("null", None), ("webcast", 2014)}
    assert not open_word_list(source.replace(b"Litigious", b"Negative")).dictionary
