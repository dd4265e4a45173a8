"""Word lists in the layouts that their authors publish, with the years of their words where they give any."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from finlake.errors import BadInput
from finlake.udfs.files import WORKBOOK_STARTS
from finlake.udfs.tabular.category_lists import read_category_file, read_category_sheets
from finlake.udfs.tabular.numbers import readings
from finlake.udfs.tabular.rows import Row, open_sheets, read_rows
from finlake.udfs.tabular.word_cells import (
    CATEGORY_HEADINGS,
    WORD_HEADINGS,
    WordList,
    categories_in,
    category_named,
    dated,
    flag_number,
    folded,
    is_year,
    read_word,
    refuse_too_many,
    year_of_source,
)
from finlake.udfs.tone.editions import TONES, Entry, Listing
from finlake.udfs.tone.stored_lists import MASTER_DICTIONARY
from finlake.udfs.understood import Understood

VERSION = 3
"""Raise it when a change here gives other words, so that `status` asks for the stored lists again."""

_MODAL = "modal"
_MODALS = {1.0: "strong_modal", 3.0: "weak_modal"}
"""Master files up to 2018 have one column, `modal`, in which 2 is moderate."""
_SOURCE = "source"
_LEAST_DICTIONARY_WORDS = 80_000
"""Every edition of the master dictionary has more. A part of it would leave ordinary words out of the count."""

_Listings = Callable[[dict[str, object]], Iterator[Listing]]


def open_word_list(data: bytes, name: str = "") -> WordList:
    """Reads a table, a workbook with a sheet for each category, or a file whose `name` is the category of its words."""
    is_workbook = data.startswith(WORKBOOK_STARTS)
    if is_workbook and (sheets := read_category_sheets(data)):
        return sheets
    try:
        return _read_table(_rows(data))
    except _NoLayout:
        if not is_workbook and (single := read_category_file(data, name)):
            return single
        raise


def check_tones(entries: set[Entry]) -> None:
    """Raises unless the whole list, which may come from several files, can score tone."""
    listed = {category for category, _ in entries}
    if listed.isdisjoint(TONES):
        found = ", ".join(sorted(listed))[:200] or "none"
        raise BadInput(f"no word is positive or negative; the categories are {found}")
    if "neutral" in listed and "negative" not in listed:
        raise BadInput("no word is negative; if 0 means negative here, write -1 or `negative` for it")


def read_word_list(data: bytes) -> list[Entry]:
    """The entries of a list that is one file."""
    check_tones(entries := open_word_list(data).entries)
    return sorted(entries)


class _NoLayout(BadInput):
    """The file has none of the headers that a table of words has."""


def _rows(data: bytes) -> list[Row]:
    """A title may be `Words` or `Negative`, so a line with two headings is preferred."""
    try:
        rows = list(chain(*open_sheets(data, [*WORD_HEADINGS, *CATEGORY_HEADINGS, *TONES], least=2)))
    except BadInput:
        rows = []
    try:
        rows = rows or read_rows(data, needs=[*WORD_HEADINGS, *TONES])
    except BadInput as error:
        raise _NoLayout(str(error)) from error
    refuse_too_many(rows)
    return rows


def _read_table(rows: list[Row]) -> WordList:
    headings = list(dict.fromkeys(name for row in rows for name in row.values))
    understood, read = _layout(rows, headings)
    listings = set[Listing]()
    for row in rows[:-1] if _ends_with_total(rows, understood.columns) else rows:
        try:
            if row.fault:
                raise BadInput(row.fault)
            listings.update(read(row.values))
        except BadInput as error:
            raise BadInput(f"{row.place}: {error}") from error
    dictionary = frozenset[Listing]()
    if {"word", "litigious"} <= understood.columns.keys() and len(rows) >= _LEAST_DICTIONARY_WORDS:
        dictionary = frozenset(_dictionary(rows, understood.columns["word"]))
    if any(each.added for each in dictionary):
        understood = replace(understood, columns=understood.columns | {"year of entry": _SOURCE})
    unread = [each for each in headings if each not in understood.columns.values()]
    return WordList(listings, understood, unread, dictionary)


def _dictionary(rows: list[Row], heading: str) -> Iterator[Listing]:
    for row in rows:
        if word := folded(row.values.get(heading)):
            yield Listing(MASTER_DICTIONARY, word, year_of_source(str(row.values.get(_SOURCE))))


def _layout(rows: list[Row], headings: list[str]) -> tuple[Understood, _Listings]:
    word, category = (next(filter(headings.__contains__, each), None) for each in (WORD_HEADINGS, CATEGORY_HEADINGS))
    columns = {name: heading for heading in headings if (name := category_named(heading))}
    if word and category and columns.keys().isdisjoint(TONES):
        has_scores = 2 * sum(bool(readings(folded(row.values.get(category)))) for row in rows) >= len(rows)
        layout = f"a row for each word, with its {'signed score' if has_scores else 'category'}"
        return Understood(layout, {"word": word, "category": category}), partial(_stated, word, category, has_scores)
    if word and columns:
        columns |= {_MODAL: _MODAL} if _MODAL in headings else {}
        layout = "a row for each word, with a column of flags for each category"
        return Understood(layout, {"word": word} | columns), partial(_flagged, word, columns)
    if not word and columns.keys() >= set(TONES) and re.search("[a-z]", folded(_first(rows, columns["negative"]))):
        return Understood("a column of words for each category", columns), partial(_listed, columns)
    if fault := next((f"{row.place}: {row.fault}" for row in rows if row.fault), None):
        raise _NoLayout(fault)
    raise _NoLayout(
        "it needs a column `word` and `category` or flags, or else two columns of words, `positive` and `negative`; "
        f"it has {', '.join(headings)[:200]}"
    )


def _first(rows: list[Row], heading: str) -> object:
    return next(row.values[heading] for row in rows if heading in row.values)


def _ends_with_total(rows: list[Row], columns: dict[str, str]) -> bool:
    """TOTAL is also a word. It is the spreadsheet's sum only in the last row, and only if its numbers add up."""
    if len(rows) < 3 or folded(rows[-1].values.get(columns.get("word", ""))) not in ("total", "sum"):
        return False
    for heading in set(columns.values()) - {columns["word"]}:
        *above, last = (min(readings(folded(row.values.get(heading, 0))), key=abs, default=math.nan) for row in rows)
        if not math.isclose(sum(above), last, abs_tol=1e-9):
            return False
    return True


def _stated(word: str, category: str, has_scores: bool, cells: dict[str, object]) -> Iterator[Listing]:
    written, text = read_word(cells.get(word)), folded(cells.get(category))
    if not (written and text):
        raise BadInput(f"it needs both `{word}` and `{category}`")
    names = categories_in(text)
    if has_scores and not all(name == "neutral" or category_named(name) for name in names):
        raise BadInput(f"`{category}` is {text[:40]!r}, but a number in other rows")
    return (Listing(name, written) for name in names)


def _flagged(word: str, columns: dict[str, str], cells: dict[str, object]) -> Iterator[Listing]:
    for name, heading in columns.items():
        if (flag := cells.get(heading, 0)) in (0, "0"):  # nearly all are, and the checks below are slow
            continue
        if name == _MODAL:
            category, number = _MODALS.get(min(readings(folded(flag)), default=0)), 1.0
        else:
            category, number = name, flag_number(folded(flag), heading)
        if category and (number > 0 or is_year(number)) and (written := read_word(cells.get(word))):
            yield dated(category, written, number)


def _listed(columns: dict[str, str], cells: dict[str, object]) -> Iterator[Listing]:
    """In JSON, one object may hold a list of words for each category."""
    for name, heading in columns.items():
        cell = cells.get(heading)
        yield from (Listing(name, word) for word in map(read_word, cell if isinstance(cell, list) else [cell]) if word)
