"""Loading word lists, and noticing those that an earlier reader loaded. No JVM starts."""

import json
from dataclasses import replace

import pytest

from finlake.runner.outdated import outdated_lists
from finlake.schemas.sources import LEXICONS
from finlake.store.commits import overwrite_small
from finlake.store.tables import Store
from finlake.udfs.tabular import word_lists
from tests.lakes import command

MISREAD = [
    {"lexicon": "mine", "category": "positive", "word": "gain"},
    {"lexicon": "mine", "category": "strongmodal", "word": "must"},
]


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "lake"))


@pytest.fixture
def words(tmp_path):
    (file := tmp_path / "words.csv").write_text("Term;Tone;Note\nGAIN;Positive;new\nMUST;StrongModal;\nDIP;Negatve;\n")
    return file


def test_the_ingest_says_what_it_understood(store, words):
    assert command(store.root, "ingest", "lexicon", "mine", words).splitlines()[-5:] == [
        "mine: 1 negatve, 1 positive, 1 strong_modal",
        "Layout: a row for each word, with its category",
        "Read: word from `term`, category from `tone`",
        "Not read: `note`",
        "Stored, but used by no measure: negatve",
    ]


def test_a_folder_with_a_file_for_each_category(store, tmp_path):
    (folder := tmp_path / "lists").mkdir()
    for name, text in {
        "Positive.txt": "GAIN\n",
        "negative-words.txt": "LOSS\nDIP\n",
        "Litigious.csv": "TORT\n",
    }.items():
        (folder / name).write_text(text)
    assert "mine: 2 negative, 1 litigious, 1 positive\n" in command(store.root, "ingest", "lexicon", "mine", folder)


def test_status_names_a_list_of_the_first_reader_until_it_is_ingested_again(store, words):
    overwrite_small(store, LEXICONS, MISREAD)
    typed = f"finlake --lake {store.root} ingest lexicon mine FILE"
    assert typed in command(store.root, "status")
    assert command(store.root, "status", "--outdated", "--format=csv").splitlines()[1:] == ["lexicon mine,"]
    [listed] = json.loads(command(store.root, "status", "--json"))["outdated_lexicons"]
    assert listed == {"lexicon": "mine", "source": None, "command": typed}

    command(store.root, "ingest", "lexicon", "other", words)
    assert [each.lexicon for each in outdated_lists(store)] == ["mine"]
    command(store.root, "ingest", "lexicon", "mine", words)
    assert outdated_lists(store) == []
    assert {row["category"] for row in store.read_small(LEXICONS)} == {"positive", "strong_modal", "negatve"}

    overwrite_small(store, LEXICONS, MISREAD)  # as Delta's RESTORE would
    assert [each.lexicon for each in outdated_lists(store)] == ["mine"]


def test_a_later_reader_knows_the_file(store, words, monkeypatch):
    command(store.root, "ingest", "lexicon", "mine", words)
    monkeypatch.setattr(word_lists, "VERSION", word_lists.VERSION + 1)
    [outdated] = outdated_lists(store)
    assert outdated.command.endswith(f"ingest lexicon mine {words}")


@pytest.fixture
def master(tmp_path, monkeypatch):
    monkeypatch.setattr(word_lists, "_LEAST_DICTIONARY_WORDS", 3)
    (file := tmp_path / "master.csv").write_text(
        "Word,Negative,Positive,Litigious,Source\nGAIN,0,2009,0,x\nGRAND,0,-2020,0,x\nLOSS,2011,0,0,10K_2010\n"
    )
    return file


def stored(store):
    return {tuple(map(row.get, LEXICONS.names)) for row in store.read_small(LEXICONS)}


def test_a_master_dictionary_keeps_its_years_and_its_other_words_apart(store, master):
    said = command(store.root, "ingest", "lexicon", "mine", master)
    assert "mine: 1 negative, 1 positive\n" in said
    assert "Years: 1 added in 2009, 1 added in 2011, 1 removed in 2020\nMaster dictionary: 3 words" in said
    assert stored(store) == {
        ("mine", "positive", "gain", 2009, None),
        ("mine", "negative", "loss", 2011, None),
        ("mine:unlisted", "formerly_positive", "grand", None, 2020),
        ("mine:unlisted", "master_dictionary", "gain", None, None),
        ("mine:unlisted", "master_dictionary", "grand", None, None),
        ("mine:unlisted", "master_dictionary", "loss", 2010, None),
    }
    version = store.table_version(LEXICONS)
    command(store.root, "ingest", "lexicon", "mine", master)
    assert Store(str(store.root)).table_version(LEXICONS) == version and outdated_lists(store) == []
    command(store.root, "remove", "--lexicon", "mine")
    assert stored(store) == set()


def test_a_table_that_was_stored_without_years_gains_them(store, master):
    overwrite_small(store, replace(LEXICONS, columns=LEXICONS.columns[:3]), MISREAD)
    command(store.root, "ingest", "lexicon", "other", master)
    assert stored(store) >= {("mine", "positive", "gain", None, None), ("other", "positive", "gain", 2009, None)}


def test_a_word_that_is_listed_twice_is_stored_once(store, tmp_path):
    (file := tmp_path / "twice.csv").write_text("word,positive,negative\ngain,2014,0\ngain,2009,0\nloss,0,2009\n")
    command(store.root, "ingest", "lexicon", "mine", file)
    assert stored(store) == {("mine", "positive", "gain", 2009, None), ("mine", "negative", "loss", 2009, None)}
