"""A word list with the years in which its words were added and removed, and its edition of any year."""

from collections.abc import Callable, Iterable
from datetime import datetime
from math import inf
from typing import Generic, Literal, NamedTuple, TypeVar

from finlake.udfs.availability import NEW_YORK

Entry = tuple[str, str]
"""A category and a word."""
AsOf = Literal["latest", "document"] | int
"""The setting `tone.lexicon_as_of`."""

TONES = ("positive", "negative")
LATEST = 9999
"""A year after every change to a list."""
_T = TypeVar("_T")


class Listing(NamedTuple):
    """A word in a category. Loughran and McDonald give only one year for it, so a removed word has no `added`."""

    category: str
    word: str
    added: int | None = None
    removed: int | None = None


def entries_in(listings: Iterable[Listing], year: int = LATEST) -> set[Entry]:
    """The list as it stood at the end of that year."""
    return {(category, word) for category, word, added, removed in listings if (added or 0) <= year < (removed or inf)}


def has_years(listings: Iterable[Listing]) -> bool:
    return any(each.added or each.removed for each in listings)


def first_year(listings: Iterable[Listing]) -> int:
    """The year in which the list began. 0 if it is not known, because a positive or negative word has no year."""
    return min((each.added or 0 for each in listings if each.category in TONES and not each.removed), default=0)


class Editions(Generic[_T]):
    """Chooses a list's edition for each document, and has `prepare` make it ready for counting, once.

    `prepare` gets the edition's entries and its year. A document for which there is no edition gives it no entries.
    """

    def __init__(self, listings: Iterable[Listing], as_of: AsOf, prepare: Callable[[set[Entry], int], _T]) -> None:
        self._listings, self._prepare = list(listings), prepare
        self._as_of: AsOf = as_of if has_years(self._listings) else "latest"
        self._first_year = first_year(self._listings)
        self._prepared: dict[int | None, _T] = {}

    def at(self, available_at: datetime | None) -> _T:
        if (year := self._year(available_at)) not in self._prepared:
            entries = set() if year is None else entries_in(self._listings, year)
            self._prepared[year] = self._prepare(entries, year or LATEST)
        return self._prepared[year]

    def _year(self, available_at: datetime | None) -> int | None:
        if self._as_of != "document":
            return LATEST if self._as_of == "latest" else self._as_of
        if available_at is None:
            return None
        # A year says nothing of the month, so its changes count only once it is over.
        year = available_at.astimezone(NEW_YORK).year - 1
        return year if year >= self._first_year else None
