"""Loading and removing word lists. They are small, so no JVM is started."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import starmap
from operator import itemgetter

from finlake.errors import BadInput, FinlakeError, UsageError
from finlake.runtime.progress import log
from finlake.schemas.sources import LEXICONS
from finlake.schemas.tone import CATEGORIES
from finlake.store.commits import overwrite_small
from finlake.store.lexicon_notes import Origin, note_origin
from finlake.store.tables import Store
from finlake.udfs import files
from finlake.udfs.tabular.word_cells import WordList
from finlake.udfs.tabular.word_lists import VERSION, check_tones, open_word_list
from finlake.udfs.tone.deltas import EVERY_LEXICON, MODEL
from finlake.udfs.tone.editions import Listing, entries_in
from finlake.udfs.tone.stored_lists import listing_of, name_of, row_of
from finlake.udfs.understood import shortened

_RESERVED = (MODEL, EVERY_LEXICON)
_MOST_NAMED = 12


def ingest_lexicon(store: Store, name: str, location: str) -> list[str]:
    """Replace the list of that name. Returns a few lines that tell the user what was understood."""
    name, path = _scorer_name(name), files.locate(location)
    lists = [each for found in sorted(files.find(path)) for each in _lists_in(found.source)]
    if not lists:
        raise UsageError(f"there are no files in {location}")
    listings = _once_each(listing for each in lists for listing in each.listings)
    dictionary = _once_each(listing for each in lists for listing in each.dictionary)
    entries = entries_in(listings)
    try:
        check_tones(entries)
    except BadInput as error:
        raise FinlakeError(f"{location}: {error}") from error
    for category in {"positive", "negative"} - {category for category, _ in entries}:
        log.warning("%s has no %s words, so its tone has only one sign", name, category)
    with store.writing():
        _set_words(store, name, listings | dictionary)
        note_origin(store, name, Origin(VERSION, files.storable(path)))
    counts = Counter(category for category, _ in sorted(entries))
    return _summary(name, lists, counts) + _years(listings) + _size_of(dictionary)


def remove_lexicon(store: Store, name: str) -> None:
    name = _scorer_name(name)
    if not any(row["lexicon"] == name for row in store.read_small(LEXICONS)):
        raise UsageError(f"no lexicon named {name} was loaded into this lake")
    with store.writing():
        _set_words(store, name, set())


def _lists_in(source: str) -> Iterator[WordList]:
    member = None
    try:
        for file in files.unpack(source):
            member = file.member
            yield open_word_list(file.read(), file.path.stem)
    except BadInput as error:
        raise FinlakeError(f"{' '.join(filter(None, [source, member]))}: {error}") from error


def _once_each(listings: Iterable[Listing]) -> set[Listing]:
    """A word that a category has twice is in it from the earlier year, and until the later one."""
    in_order = sorted(listings, key=lambda each: (each.removed or 0, -(each.added or 0)))
    return set({(each.category, each.word, bool(each.removed)): each for each in in_order}.values())


def _summary(name: str, lists: list[WordList], counts: Counter[str]) -> list[str]:
    parts = {
        name: [f"{count:,} {category}" for category, count in counts.most_common()],
        "Layout": [each.understood.layout for each in lists],
        "Read": [f"{ours} from `{theirs}`" for each in lists for ours, theirs in each.understood.columns.items()],
        "Not read": [f"`{heading}`" for each in lists for heading in each.unread],
        "Stored, but used by no measure": [category for category in counts if category not in CATEGORIES],
    }
    return [f"{label}: {shortened(list(dict.fromkeys(items)), _MOST_NAMED)}" for label, items in parts.items() if items]


def _years(listings: set[Listing]) -> list[str]:
    changes = Counter((each.removed or each.added, "removed" if each.removed else "added") for each in listings)
    dated = sorted((year, change, count) for (year, change), count in changes.items() if year)
    items = [f"{count:,} {change} in {year}" for year, change, count in dated]
    return [f"Years: {shortened(items, _MOST_NAMED)}"] if items else []


def _size_of(dictionary: set[Listing]) -> list[str]:
    return [f"Master dictionary: {len(dictionary):,} words"] if dictionary else []


def _scorer_name(written: str) -> str:
    name = re.sub(r"[\s-]+", "_", written.strip().lower())
    if not re.fullmatch(r"[a-z]\w{0,63}", name, re.ASCII) or name in _RESERVED:
        raise UsageError(f"a lexicon's name has letters, digits and underscores, and is not {' or '.join(_RESERVED)}")
    return name


def _set_words(store: Store, name: str, listings: set[Listing]) -> None:
    stored = {(name_of(row), listing_of(row)) for row in store.read_small(LEXICONS)}
    wanted = {each for each in stored if each[0] != name} | {(name, listing) for listing in listings}
    if wanted != stored:
        overwrite_small(store, LEXICONS, sorted(starmap(row_of, wanted), key=itemgetter(*LEXICONS.key)))
