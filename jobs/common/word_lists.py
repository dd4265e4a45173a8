"""The available word lists: those that the user loaded, and those of the `lexicons` extra.

A job that counts by `tone.lexicon` declares `LEXICONS_INPUT`, `WORD_LIST_SETTINGS` and `WORD_LIST_PACKAGES`, and calls
`chosen_word_list`. If it does not read `documents` anyway, it gets each document's day through `DATES_INPUT`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TypeVar

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.job import Context, Input, optional
from finlake.runtime.progress import log
from finlake.schemas.settings import LOUGHRAN_MCDONALD
from finlake.udfs.tabular.packaged_lists import PACKAGES, packaged_dictionary, packaged_lists, read_packaged_list
from finlake.udfs.tone.categories import Categories
from finlake.udfs.tone.editions import AsOf, Editions, Entry, Listing, first_year, has_years
from finlake.udfs.tone.master_dictionary import MasterDictionary
from finlake.udfs.tone.stored_lists import MASTER_DICTIONARY, UNLISTED, listing_of, name_of

LEXICONS_INPUT = optional("lexicons")
DATES_INPUT = Input("documents", when="tone.lexicon_as_of=document")
EDITION_SETTINGS = ("tone.lexicon", "tone.lexicon_as_of")
WORD_LIST_SETTINGS = (*EDITION_SETTINGS, "tone.counting")
WORD_LIST_PACKAGES = PACKAGES

_INSTALL = 'install the extra with `pip install "finlake[lexicons]"`, if your use is academic'
_T = TypeVar("_T")


@dataclass(frozen=True)
class ChosenWordList:
    """The list that the settings choose. It is small enough to hand to executors."""

    name: str | None
    """None if the default list is not available. Then its categories have no words."""
    editions: Editions[Categories]

    def at(self, available_at: datetime | None) -> Categories:
        """The categories for a document that became public then. They have no words if the list did not exist yet."""
        return self.editions.at(available_at)


def chosen_word_list(lexicons: DataFrame, context: Context, counts: bool = True) -> ChosenWordList:
    """The default list may be absent, as its licence makes it an extra.

    A job that `counts` no words by it, and only looks them up, declares just the `EDITION_SETTINGS`.
    """
    tone, lists = context.settings.tone, word_lists(lexicons)
    name, advice = tone.lexicon, f"Load it with `finlake ingest lexicon {tone.lexicon} FILE`"
    if name not in lists and name != LOUGHRAN_MCDONALD:
        raise UsageError(f"tone.lexicon names {name}, which the lake does not have. {advice}")
    dictionary = _master_dictionary(lexicons, name) if counts and tone.counting == LOUGHRAN_MCDONALD else None
    listings = lists[name]() if name in lists else []
    if not listings:
        log.info("tone by word list is NULL without %s. %s, or %s", name, advice, _INSTALL)
    elif tone.lexicon_as_of != "latest" and not has_years(listings):
        log.warning("%s has no years, so tone.lexicon_as_of does not change it", name)
    editions = editions_of(name, listings, tone.lexicon_as_of, partial(_categories, dictionary))
    return ChosenWordList(name if listings else None, editions)


def with_available_at(rows: DataFrame, documents: DataFrame) -> DataFrame:
    """Add each document's `available_at`. From `DATES_INPUT`, it is NULL unless the word list depends on it."""
    return rows.join(F.broadcast(documents.select("doc_id", "available_at")), "doc_id", "left")


def word_lists(lexicons: DataFrame) -> dict[str, Callable[[], list[Listing]]]:
    """A function that reads each list, by name. A list that the user loaded replaces a packaged one of its name."""
    loaded: dict[str, list[Listing]] = defaultdict(list)
    rows = lexicons.where(F.col("category") != MASTER_DICTIONARY).collect()  # word lists do not grow with the corpus
    for row in (each.asDict() for each in rows):
        loaded[name_of(row)].append(listing_of(row))
    lists: dict[str, Callable[[], list[Listing]]] = {
        name: partial(read_packaged_list, file) for name, file in packaged_lists().items()
    }
    return lists | {name: listings.copy for name, listings in loaded.items()}


def editions_of(
    name: str, listings: list[Listing], as_of: AsOf, prepare: Callable[[set[Entry], int], _T]
) -> Editions[_T]:
    if isinstance(as_of, int) and as_of < (first := first_year(listings)):
        raise UsageError(f"tone.lexicon_as_of is {as_of}, but {name} began in {first}. Choose {first} or a later year")
    return Editions(listings, as_of, prepare)


def _categories(dictionary: MasterDictionary | None, entries: set[Entry], year: int) -> Categories:
    return Categories(entries, dictionary.words_in(year) if dictionary else None)


def _master_dictionary(lexicons: DataFrame, name: str) -> MasterDictionary:
    """The one that came with the list, or else with `loughran_mcdonald`, or else with any other."""
    words = lexicons.where(F.col("category") == MASTER_DICTIONARY)
    loaded = sorted(name_of(row.asDict()) for row in words.select("lexicon").distinct().collect())
    chosen = next((each for each in (name, LOUGHRAN_MCDONALD) if each in loaded), None)
    if not chosen and (packaged := packaged_dictionary()):
        return packaged
    if not loaded:
        raise UsageError(
            "tone.counting=loughran_mcdonald counts only the words of the full master dictionary, and there is none. "
            f"Load its CSV or Excel file with `finlake ingest lexicon {LOUGHRAN_MCDONALD} FILE`, or {_INSTALL}"
        )
    own = words.where(F.col("lexicon") == (chosen or loaded[0]) + UNLISTED).select("word", "added").toArrow()
    return MasterDictionary(zip(own["word"].to_pylist(), own["added"].to_pylist(), strict=True))
