"""Loading and removing word lists. They are small, so no JVM is started."""

import re
from collections import Counter
from collections.abc import Iterator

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
from finlake.udfs.tone.editions import Entry
from finlake.udfs.understood import shortened

_RESERVED = (MODEL, EVERY_LEXICON)
_MOST_NAMED = 12


def ingest_lexicon(store: Store, name: str, location: str) -> list[str]:
    """Replace the list of that name. Returns a few lines that tell the user what was understood."""
    name, path = _scorer_name(name), files.locate(location)
    lists = [each for found in sorted(files.find(path)) for each in _lists_in(found.source)]
    if not lists:
        raise UsageError(f"there are no files in {location}")
    entries = {entry for each in lists for entry in each.entries}
    try:
        check_tones(entries)
    except BadInput as error:
        raise FinlakeError(f"{location}: {error}") from error
    for category in {"positive", "negative"} - {category for category, _ in entries}:
        log.warning("%s has no %s words, so its tone has only one sign", name, category)
    with store.writing():
        _set_words(store, name, entries)
        note_origin(store, name, Origin(VERSION, files.storable(path)))
    return _summary(name, lists, Counter(category for category, _ in sorted(entries)))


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


def _summary(name: str, lists: list[WordList], counts: Counter[str]) -> list[str]:
    parts = {
        name: [f"{count:,} {category}" for category, count in counts.most_common()],
        "Layout": [each.understood.layout for each in lists],
        "Read": [f"{ours} from `{theirs}`" for each in lists for ours, theirs in each.understood.columns.items()],
        "Not read": [f"`{heading}`" for each in lists for heading in each.unread],
        "Stored, but used by no measure": [category for category in counts if category not in CATEGORIES],
    }
    return [f"{label}: {shortened(list(dict.fromkeys(items)), _MOST_NAMED)}" for label, items in parts.items() if items]


def _scorer_name(written: str) -> str:
    name = re.sub(r"[\s-]+", "_", written.strip().lower())
    if not re.fullmatch(r"[a-z]\w{0,63}", name, re.ASCII) or name in _RESERVED:
        raise UsageError(f"a lexicon's name has letters, digits and underscores, and is not {' or '.join(_RESERVED)}")
    return name


def _set_words(store: Store, name: str, entries: set[Entry]) -> None:
    stored = {(row["lexicon"], row["category"], row["word"]) for row in store.read_small(LEXICONS)}
    wanted = {row for row in stored if row[0] != name} | {(name, *entry) for entry in entries}
    if wanted != stored:
        overwrite_small(store, LEXICONS, [dict(zip(LEXICONS.names, row, strict=False)) for row in sorted(wanted)])
