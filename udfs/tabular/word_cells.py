"""What all layouts of word lists share: words, the names of categories, and the flags that put a word in one."""

import re
import unicodedata
from collections.abc import Sized
from functools import lru_cache
from typing import NamedTuple

from finlake.errors import BadInput
from finlake.schemas.tone import CATEGORIES
from finlake.udfs.tabular.cells import plain
from finlake.udfs.tabular.numbers import readings
from finlake.udfs.tone.editions import Entry, Listing, entries_in
from finlake.udfs.understood import Understood

WORD_HEADINGS = ("word", "words", "term", "entry", "token", "x")
CATEGORY_HEADINGS = ("category", "sentiment", "polarity", "label", "tone", "class", "score", "value", "y")

_SPELLINGS = {name.replace("_", ""): name for name in CATEGORIES} | {
    **{"positiv": "positive", "negativ": "negative"},  # the General Inquirer's
    **{"modalstrong": "strong_modal", "modalweak": "weak_modal", "uncertain": "uncertainty"},
}
_SHORT = {"pos": "positive", "+": "positive", "neg": "negative", "-": "negative"}
"""Only for cells, since a column `pos` means position or part of speech."""
_ANSWERS = {
    **dict.fromkeys(("true", "y", "yes", "x"), "1"),
    **dict.fromkeys(("false", "n", "no", "na", "n/a", "nan", "null", "-"), "0"),
}
_MAX_ROWS = 1_000_000
_YEARS = range(1900, 2201)
_JOINED_CELLS = re.compile(r"[^\W\d]{2}(?: ?[;|\t] ?|,)-?\w")
"""Two letters come first, since some lists hold emoticons such as `0;)`."""


class WordList(NamedTuple):
    listings: set[Listing]
    understood: Understood
    unread: list[str]
    """The file's other columns or sheets."""
    dictionary: frozenset[Listing] = frozenset()
    """All the words of a full master dictionary, whether or not they are in a category."""

    @property
    def entries(self) -> set[Entry]:
        """The words that are in the list today."""
        return entries_in(self.listings)


def refuse_too_many(rows: Sized) -> None:
    if len(rows) > _MAX_ROWS:
        raise BadInput(f"a word list may have {_MAX_ROWS:,} rows at most")


@lru_cache(maxsize=4096)
def category_named(name: str) -> str | None:
    """`StrongModal`, `STRONG MODAL` and `Modal-Strong` are all `strong_modal`. None if finlake has no such category."""
    return _SPELLINGS.get(re.sub(r"[\W_]", "", folded(name)))


def folded(cell: object) -> str:
    """A cell as lower-case text. Excel stores the words TRUE and FALSE as truth values."""
    return unicodedata.normalize("NFKC", plain(cell) or "").lower()


def read_word(cell: object) -> str:
    word = folded(cell)
    if _JOINED_CELLS.search(word):
        raise BadInput(f"the word {word[:60]!r} holds a separator; use one separator throughout, and one word a cell")
    return " ".join(re.sub(r"#\d+.*", "", word).replace("’", "'").split())  # the General Inquirer numbers senses


@lru_cache(maxsize=4096)
def categories_in(text: str) -> tuple[str, ...]:
    """For a folded cell, which may have a signed score, a category of the user's own, or several of finlake's."""
    if (score := max(readings(text), default=None)) is not None:
        return ("positive" if score > 0 else "negative" if score < 0 else "neutral",)
    names = filter(None, (each.strip(" .[]'\"") for each in re.split("[,;|/]", text)))
    found = [_SHORT.get(each) or category_named(each) for each in names]
    return tuple(filter(None, found)) if found and all(found) else (" ".join(text.split()).rstrip(".") or text,)


def flag_number(flag: str, heading: str) -> float:
    """For a folded cell that says whether a word is in the category of its column. Above 0 means that it is."""
    if category_named(flag) == category_named(heading):  # the General Inquirer repeats the column's name
        return 1
    for number in filter(float.is_integer, readings(_ANSWERS.get(flag.rstrip("."), flag))):
        return number
    raise BadInput(f"`{heading}` is {flag[:40]!r}; mark a word with 1 or a year, and others with 0")


def is_year(number: float) -> bool:
    """With either sign."""
    return _YEARS.start <= abs(number) < _YEARS.stop and number == int(number)


def dated(category: str, word: str, number: float) -> Listing:
    """Loughran and McDonald mark a word with the year it was added, or minus the year it was removed."""
    if not is_year(number):
        return Listing(category, word)
    return Listing(category, word, added=int(number)) if number > 0 else Listing(category, word, removed=-int(number))


@lru_cache(maxsize=4096)
def year_of_source(source: str) -> int | None:
    """The master dictionary's `Source` is `10K_2014` for a word that was added from the filings up to that year."""
    return int(found[1]) if (found := re.search(r"10k_(\d{4})", source, re.I)) else None
