"""Groups the list items that a model finds into nested lists, using their bullets and numbers."""

import re
from collections.abc import Iterable

from finlake.udfs.document import ListItem
from finlake.udfs.pdf.markers import Reading, readings

_MAX_DEPTH = 4
_BEFORE = re.compile(r"(?<!\S)(\S{1,8})\s*$")
_OPENING = re.compile(r"(\S{1,8})\s+(?=\S)")


def nested(text: str, segments: Iterable[tuple[int, int, bool]]) -> list[ListItem]:
    """A new kind of marker opens a sub-list. After a sentence, a list continues only with its next number."""
    items: list[ListItem] = []
    levels: list[tuple[Reading, int]] = []
    list_no, done, is_apart = 0, 0, True
    for start, end, is_item in segments:
        if is_item:
            marker, start = _marker(text, done, start, end)
            meanings = readings(marker) or (Reading("", 0),)
            depth, reading = _place(meanings, [each for each, _ in levels], is_apart)
            list_no += depth is None
            del levels[depth or 0 :]
            for _, parent in levels:
                items[parent] = items[parent]._replace(end=end)
            levels.append((reading, len(items)))
            items.append(ListItem(list_no, len(levels), marker, start, end))
        done, is_apart = end, not is_item
    return items


def _marker(text: str, done: int, start: int, end: int) -> tuple[str, int]:
    """Returns the item's marker and the start of its text. A labelled span may include the marker or omit it."""
    if (before := _BEFORE.search(text, max(done, start - 40), start)) and readings(before[1]):
        return before[1], start
    if (opening := _OPENING.match(text, start, end)) and readings(opening[1]):
        return opening[1], opening.end()
    return "", start


def _place(meanings: tuple[Reading, ...], levels: list[Reading], is_apart: bool) -> tuple[int | None, Reading]:
    """Returns the number of levels above the item, or None if it starts a new list, and its marker's meaning."""
    for depth, last in reversed(list(enumerate(levels))):
        for each in meanings:
            if each.series == last.series and (each.number == last.number + 1 or not (each.number or is_apart)):
                return depth, each
    is_new = all(meanings[0].series != each.series for each in levels) and meanings[0].number <= 1
    return (min(len(levels), _MAX_DEPTH - 1) if levels and is_new and not is_apart else None), meanings[0]
