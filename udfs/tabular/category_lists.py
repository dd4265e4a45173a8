"""Word lists with a sheet or a file for each category, which only its name states. They need no header."""

import csv
import re
from collections.abc import Iterator, Sequence

from finlake.errors import BadInput
from finlake.udfs.files import decode
from finlake.udfs.tabular.numbers import readings
from finlake.udfs.tabular.rows import workbook_cells
from finlake.udfs.tabular.word_cells import (
    CATEGORY_HEADINGS,
    WORD_HEADINGS,
    WordList,
    category_named,
    dated,
    folded,
    is_year,
    read_word,
    refuse_too_many,
)
from finlake.udfs.tone.editions import Listing
from finlake.udfs.understood import Understood

_Grid = Sequence[Sequence[object]]
_Cells = dict[int, object]
"""The cells of a row that are not empty, by the number of their column."""

_FILLER = re.compile(r"loughran|mcdonald|sentiment|words?|lists?|terms|^lm|\d", re.I)
"""What a name may hold beside the category, as in `LM_Negative_Words_2018`."""
_TITLE_ROWS = 20


def read_category_sheets(data: bytes) -> WordList | None:
    """None unless some sheet is named after a category and holds only words."""
    grids = workbook_cells(data)
    lists = {name: words for name, grid in grids.items() if (words := _list_of(name, grid, f"sheet {name}, row"))}
    sheets: dict[str, list[str]] = {}
    for name, words in lists.items():
        sheets.setdefault(words[0].category, []).append(f"sheet {name}")
    understood = Understood("a sheet for each category", {each: " and ".join(names) for each, names in sheets.items()})
    unread = [f"sheet {name}" for name in grids if name not in lists]
    return WordList({entry for words in lists.values() for entry in words}, understood, unread) if lists else None


def read_category_file(data: bytes, name: str) -> WordList | None:
    """For a text file with a word a line. None unless its name is that of a category."""
    if not _category_of(name):
        return None
    try:
        entries = _list_of(name, list(csv.reader(decode(data).splitlines())), "line")
    except csv.Error as error:
        raise BadInput(f"this is no list with a word a line ({error})") from error
    return (
        WordList(set(entries), Understood("a file for each category", {entries[0].category: name}), [])
        if entries
        else None
    )


def _category_of(name: str) -> str | None:
    return category_named(_FILLER.sub("", name))


def _list_of(name: str, grid: _Grid, place: str) -> list[Listing]:
    """Empty if the name is no category, or if the rows are a table that states its own categories."""
    if not (category := _category_of(name)):
        return []
    refuse_too_many(grid)
    rows = list(map(_filled, grid))
    if any(map(_is_header_of_table, rows[:_TITLE_ROWS])):
        return []
    start, column = _start_of_words(rows, category)
    found: list[tuple[str, float]] = []
    for place_number, cells in enumerate(rows[start:], start + 1):
        try:
            found += _words(cells, column)
        except BadInput as error:
            raise BadInput(f"{place} {place_number}: {error}") from error
    # The numbers may be counts, of which a few only look like the year in which a word was added.
    has_years = all(is_year(number) for _, number in found if number)
    return [dated(category, word, number if has_years or number < 0 else 0) for word, number in found]


def _filled(cells: Sequence[object]) -> _Cells:
    """A comment counts as an empty row."""
    is_comment = bool(cells) and folded(cells[0]).startswith((";", "#"))
    return {} if is_comment else {column: cell for column, cell in enumerate(cells) if folded(cell)}


def _is_header_of_table(cells: _Cells) -> bool:
    names = set(map(folded, cells.values()))
    has_categories = any(name in CATEGORY_HEADINGS or category_named(name) for name in names)
    return has_categories and not names.isdisjoint(WORD_HEADINGS)


def _start_of_words(rows: list[_Cells], category: str) -> tuple[int, int | None]:
    """The first row below any title and header, and the column that the header gives to the words.

    TERM and NEGATIVE may be words of the list, so a header must stand above the first word, and the category's name
    is none if it is in capitals. Without a header, a title ends at an empty row.
    """
    start = 0
    for number, cells in enumerate(rows[:_TITLE_ROWS]):
        for column, cell in cells.items():
            if folded(cell) in WORD_HEADINGS or (_category_of(folded(cell)) == category and not str(cell).isupper()):
                return number + 1, column
        texts = [text for text in map(folded, cells.values()) if not readings(text)]
        if len(texts) == 1 and " " not in texts[0]:
            break
        start = start if cells else number + 1
    return start, None


def _words(cells: _Cells, column: int | None) -> Iterator[tuple[str, float]]:
    """The row's word, if it has one, and the lowest number beside it, or else 0."""
    numbers = {each: min(found) for each, cell in cells.items() if (found := readings(folded(cell)))}
    texts = [cell for each, cell in cells.items() if each not in numbers and column in (None, each)]
    if len(texts) > 1:
        raise BadInput("it has text in several columns; write `word` above the column of words")
    yield from ((word, min(numbers.values(), default=0)) for word in map(read_word, texts) if word)
