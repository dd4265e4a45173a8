import pytest

from finlake.errors import BadInput
from finlake.udfs.tabular.word_lists import packaged_lists, read_packaged_list, read_word_list


@pytest.mark.parametrize(
    "source",
    [
        "word,category\ngain,positive\nloss,negative\n",
        "My list\nTerm;Sentiment\nGAIN;Pos\n\nLoss;NEG\n",
        '"x","y"\n"gain",1\n"loss",-1\n',
        "word;score\ngain;１．５\nloss;(0,25)\n",
        "positive,negative\ngain,loss\n",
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
        ("word\ngain\n", "`word` and `category`"),
        ("word,category\ngain,positive\nloss,\n", "line 3"),
        ("gain\nloss\n", "no header"),
        ("word,positive,negative\ngain,0.9,0.1\n", "mark a word"),
        ("word,label\ngain,1\nloss,0\n", "no word is negative"),
        ("positive,negative\n2009,0\n", "needs a column `word`"),
    ],
)
def test_faults(source, reason):
    with pytest.raises(BadInput, match=reason):
        read_word_list(source.encode())


def test_the_extra_carries_both_lists():
    lists = {name: read_word_list(path.read_bytes()) for name, path in packaged_lists().items()}
    assert set(lists) == {"loughran_mcdonald", "harvard_gi"}
    assert all(("negative", "loss") in entries and len(entries) > 2000 for entries in lists.values())


def test_the_modal_column_of_older_master_files():
    source = b"word,positive,modal\ngain,2009,0\nmust,0,1\nlikely,0,2\nmight,0,3.0\n"
    assert read_word_list(source) == [("positive", "gain"), ("strong_modal", "must"), ("weak_modal", "might")]


@pytest.mark.parametrize("name", ["loughran_mcdonald", "harvard_gi"])
def test_the_quick_way_to_read_a_packaged_list_loses_no_word(name):
    file = packaged_lists()[name]
    assert read_packaged_list(file) == read_word_list(file.read_bytes())
