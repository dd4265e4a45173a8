from datetime import datetime

import pytest

from finlake.udfs.tone.editions import Editions, Listing

DATED = [
    Listing("positive", "gain", added=2009),
    Listing("positive", "grand", removed=2020),
    Listing("negative", "slump", added=2014),
    Listing("weak_modal", "might"),
]


def words(listings, as_of, moment=None):
    editions = Editions(listings, as_of, lambda entries, year: " ".join(sorted(word for _, word in entries)))
    return editions.at(moment and datetime.fromisoformat(moment))


@pytest.mark.parametrize(
    ("as_of", "expected"),
    [
        ("latest", "gain might slump"),
        (2020, "gain might slump"),
        (2019, "gain grand might slump"),
        (2013, "gain grand might"),
    ],
)
def test_one_edition_for_all_documents(as_of, expected):
    assert words(DATED, as_of) == words(DATED, as_of, "2001-05-01T12:00Z") == expected


@pytest.mark.parametrize(
    ("moment", "expected"),
    [
        (None, ""),
        ("2009-12-31T12:00Z", ""),
        ("2010-01-04T12:00Z", "gain grand might"),
        ("2014-12-31T12:00Z", "gain grand might"),
        ("2015-01-02T12:00Z", "gain grand might slump"),
        ("2021-01-01T04:59Z", "gain grand might slump"),  # still 2020 in New York
        ("2021-01-01T05:00Z", "gain might slump"),
    ],
)
def test_a_document_gets_the_changes_of_the_years_before_its_own(moment, expected):
    assert words(DATED, "document", moment) == expected


@pytest.mark.parametrize("as_of", ["latest", "document", 1995])
def test_a_list_without_years_has_one_edition(as_of):
    assert words([Listing("positive", "gain")], as_of) == "gain"


def test_a_list_that_dates_only_some_words_has_no_first_year():
    listings = [Listing("positive", "gain"), Listing("negative", "slump", added=2014)]
    assert words(listings, "document", "2001-05-01T12:00Z") == "gain"
