"""Loading and removing word lists. They are small, so no JVM is started."""

import re
from collections import Counter

from finlake.errors import BadInput, FinlakeError, UsageError
from finlake.runtime.progress import log
from finlake.schemas.sources import LEXICONS
from finlake.store.commits import overwrite_small
from finlake.store.tables import Store
from finlake.udfs import files
from finlake.udfs.tabular.word_lists import Entry, read_word_list
from finlake.udfs.tone.deltas import EVERY_LEXICON, MODEL

_RESERVED = (MODEL, EVERY_LEXICON)


def ingest_lexicon(store: Store, name: str, location: str) -> Counter[str]:
    """Replace the list of that name. Returns its number of words by category."""
    name = _scorer_name(name)
    sources = [each.source for each in files.find(files.locate(location))]
    try:
        entries = {
            entry for source in sources for file in files.unpack(source) for entry in read_word_list(file.read())
        }
    except BadInput as error:
        raise FinlakeError(f"{location}: {error}") from error
    if not entries:
        raise UsageError(f"there are no files in {location}")
    for category in {"positive", "negative"} - {category for category, _ in entries}:
        log.warning("%s has no %s words, so its tone has only one sign", name, category)
    _set_words(store, name, entries)
    return Counter(category for category, _ in sorted(entries))


def remove_lexicon(store: Store, name: str) -> None:
    name = _scorer_name(name)
    if not any(row["lexicon"] == name for row in store.read_small(LEXICONS)):
        raise UsageError(f"no lexicon named {name} was loaded into this lake")
    _set_words(store, name, set())


def _scorer_name(written: str) -> str:
    name = re.sub(r"[\s-]+", "_", written.strip().lower())
    if not re.fullmatch(r"[a-z]\w{0,63}", name, re.ASCII) or name in _RESERVED:
        raise UsageError(f"a lexicon's name has letters, digits and underscores, and is not {' or '.join(_RESERVED)}")
    return name


def _set_words(store: Store, name: str, entries: set[Entry]) -> None:
    with store.writing():
        stored = {(row["lexicon"], row["category"], row["word"]) for row in store.read_small(LEXICONS)}
        wanted = {row for row in stored if row[0] != name} | {(name, *entry) for entry in entries}
        if wanted != stored:
            overwrite_small(store, LEXICONS, [dict(zip(LEXICONS.names, row, strict=True)) for row in sorted(wanted)])
