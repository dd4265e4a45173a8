"""The word lists at hand: those that the user loaded, and those of the `lexicons` extra."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial

from pyspark.sql import DataFrame

from finlake.udfs.tabular.word_lists import Entry, packaged_lists, read_word_list

Packaged = dict[str, bytes]


def packaged_files() -> Packaged:
    return {name: path.read_bytes() for name, path in packaged_lists().items()}


def word_lists(lexicons: DataFrame, packaged: Packaged) -> dict[str, Callable[[], list[Entry]]]:
    """A loaded list replaces a packaged one of its name, which is slow to read and so is read when called for."""
    loaded: dict[str, list[Entry]] = defaultdict(list)
    for row in lexicons.collect():  # word lists do not grow with the corpus
        loaded[row.lexicon].append((row.category, row.word))
    lists: dict[str, Callable[[], list[Entry]]] = {name: partial(_read, data) for name, data in packaged.items()}
    return lists | {name: entries.copy for name, entries in loaded.items()}


@lru_cache(maxsize=2)
def _read(data: bytes) -> list[Entry]:
    return read_word_list(data)
