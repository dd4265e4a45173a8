"""The edition of a word list and the way of counting, in the jobs that use a list."""

import pytest

from finlake.errors import UsageError
from finlake.jobs.common import word_lists
from finlake.jobs.common.word_lists import chosen_word_list
from finlake.jobs.tone.document_tone import document_tone
from finlake.schemas.sources import LEXICONS
from finlake.udfs.tone.editions import Listing
from finlake.udfs.tone.stored_lists import MASTER_DICTIONARY, row_of
from tests.jobs.chain import Chain, at, context_for
from tests.lakes import frame

LIST = [
    row_of("mine", each)
    for each in (
        Listing("positive", "good", 2009),
        Listing("positive", "grand", None, 2020),
        Listing("negative", "loss", 2009),
    )
]
DICTIONARY = [row_of("mine", Listing(MASTER_DICTIONARY, word)) for word in ("not", "year", "mills")]
TEXTS = {
    2008: "Grand mills.",
    2019: "Grand plants.",
    2020: "Grand yards.",
    2021: "Grand docks.",
    None: "Grand sheds.",
}


@pytest.fixture
def chain(spark, tmp_path):
    """A filing of one company in each year, which is also a call with one turn."""

    def chain(texts, lexicons, **tone):
        own = [{"doc_id": str(year), "item": "7", "topic": "mdna", "start_offset": 0} for year in texts]
        found = {"status": "found", "is_preferred": True, "end_offset": 20}
        settings = {"tone.lexicon": "mine", "non_gaap.scorers": "mine"}
        return Chain(
            spark,
            tmp_path,
            settings | {f"tone.{name}": value for name, value in tone.items()},
            documents=[
                {"doc_id": str(year), "kind": "filing", "cik": 1, **(at(year) if year else {})} for year in texts
            ],
            sections=[row | found for row in own],
            sentences=[row | {"text": text, "turn_no": 0} for row, text in zip(own, texts.values(), strict=True)],
            call_turns=[row | {"turn_no": 0, "part": "qa"} for row in own],
            non_gaap_mentions=[],
            sentence_sentiment=[],
            lexicons=lexicons,
        )

    return chain


def test_each_document_gets_the_list_of_its_day(chain):
    lake = chain(TEXTS, LIST, lexicon_as_of="document")
    for table in ("document_tone", "non_gaap_deltas", "call_tone"):
        tones = {(row.doc_id, row.tone) for row in lake.table(table).collect()}
        assert tones == {("2008", None), ("2019", 0.5), ("2020", 0.5), ("2021", 0), ("None", None)}, table
    unscored = lake.table("document_tone").where("lexicon IS NULL AND positive IS NULL AND words = 2")
    assert {row.doc_id for row in unscored.collect()} == {"2008", "None"}
    # Both texts of a comparison are scored by the later one's list.
    changes = lake.table("section_changes").where("status = 'compared'").collect()
    assert {row.doc_id: (row.added_tone, row.removed_tone) for row in changes} == {"2020": (0.5, 0.5), "2021": (0, 0)}


def test_their_counting_changes_the_counts_but_not_readability(chain):
    texts = {2020: "A loss.", 2021: "Not a good year, Zorblax."}
    lake = chain(texts, LIST + DICTIONARY, counting="loughran_mcdonald")
    [row] = lake.table("document_tone").where("doc_id = '2021' AND item IS NULL").collect()
    assert (row.words, row.positive, row.negated_positive, row.tone, row.fog) == (3, 1, 0, 1 / 3, 0.4 * 5)
    [row] = lake.table("section_changes").where("doc_id = '2021'").collect()
    assert (row.added_tone, row.removed_tone, row.words) == (1 / 3, -1, 5)


def chosen(spark, rows, **tone):
    context = context_for(document_tone, spark, {f"tone.{name}": value for name, value in tone.items()})
    return chosen_word_list(frame(spark, LEXICONS, *rows), context)


def test_a_year_chooses_an_edition(spark):
    assert chosen(spark, LIST, lexicon="mine", lexicon_as_of="2019").at(None).positive == {"good", "grand"}
    with pytest.raises(UsageError, match="mine began in 2009"):
        chosen(spark, LIST, lexicon="mine", lexicon_as_of="2005")


def test_the_packaged_list_keeps_to_its_own_dictionary(spark):
    categories = chosen(spark, LIST + DICTIONARY, counting="loughran_mcdonald").at(None)
    assert categories.count_sentences(["Zorblax sells tables."])["words"].tolist() == [2]


def test_without_the_extra(spark, monkeypatch):
    monkeypatch.setattr(word_lists, "packaged_lists", dict)
    monkeypatch.setattr(word_lists, "packaged_dictionary", lambda: None)
    absent = chosen(spark, [])
    assert absent.name is None and not absent.at(None)
    with pytest.raises(UsageError, match=r"full master dictionary.*ingest lexicon loughran_mcdonald FILE"):
        chosen(spark, LIST, lexicon="mine", counting="loughran_mcdonald")
    rows = [row_of("other", Listing("positive", "fine")), *LIST, *DICTIONARY]
    categories = chosen(spark, rows, lexicon="other", counting="loughran_mcdonald").at(None)
    assert categories.count_sentences(["Fine mills sell tables."])["words"].tolist() == [2]
