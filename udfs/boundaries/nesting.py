"""Lists and depths for the flat items that a model finds, by their bullets and numbers."""

import re
from collections.abc import Iterable

from finlake.udfs.document import ListItem
from finlake.udfs.pdf.markers import Reading, readings

_DEEPEST = 4
_BEFORE = re.compile(r"(?<!\S)(\S{1,8})\s*$")
_OPENING = re.compile(r"(\S{1,8})\s+(?=\S)")


def nested(text: str, segments: Iterable[tuple[int, int, bool]]) -> list[ListItem]:
    """A new kind of marker opens a level. After a sentence, only the next number goes on with a list."""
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
    """Labels may leave it out of the item, as FinSBD-2 does, or take it in."""
    if (before := _BEFORE.search(text, max(done, start - 40), start)) and readings(before[1]):
        return before[1], start
    if (opening := _OPENING.match(text, start, end)) and readings(opening[1]):
        return opening[1], opening.end()
    return "", start


def _place(meanings: tuple[Reading, ...], levels: list[Reading], is_apart: bool) -> tuple[int | None, Reading]:
    """The levels above it, or None if it begins a list."""
    for depth, last in reversed(list(enumerate(levels))):
        for each in meanings:
            if each.series == last.series and (each.number == last.number + 1 or not (each.number or is_apart)):
                return depth, each
    is_new = all(meanings[0].series != each.series for each in levels) and meanings[0].number <= 1
    return (min(len(levels), _DEEPEST - 1) if levels and is_new and not is_apart else None), meanings[0]
