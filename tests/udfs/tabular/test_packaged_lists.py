import importlib.util

import pytest

from finlake.udfs.tabular.packaged_lists import packaged_dictionary, packaged_lists, read_packaged_list
from finlake.udfs.tabular.word_lists import open_word_list, read_word_list
from finlake.udfs.tone.editions import LATEST, entries_in, first_year


@pytest.mark.parametrize("name", ["loughran_mcdonald", "harvard_gi"])
def test_the_quick_way_to_read_a_packaged_list_loses_no_word(name):
    file = packaged_lists()[name]
    whole = open_word_list(file.read_bytes())
    assert set(read_packaged_list(file)) == whole.listings and len(whole.listings) > 2000
    if name == "loughran_mcdonald":
        assert packaged_dictionary().words_in(LATEST) == {each.word for each in whole.dictionary} > {"null", "true"}
        assert packaged_dictionary().words_in(2015) == {w.word for w in whole.dictionary if (w.added or 0) <= 2015}


def test_the_packaged_list_is_the_current_one():
    listings = read_packaged_list(packaged_lists()["loughran_mcdonald"])
    assert ("positive", "benefit") in entries_in(listings, 2019) - entries_in(listings)
    assert first_year(listings) == 2009


def test_its_edition_of_2019_is_the_master_dictionary_of_2018():
    lists = packaged_lists()
    earlier = lists["harvard_gi"].with_name("LM.csv")
    assert entries_in(read_packaged_list(lists["loughran_mcdonald"]), 2019) == set(read_word_list(earlier.read_bytes()))


def test_without_the_extra_there_is_none(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert packaged_lists() == {} and packaged_dictionary() is None
