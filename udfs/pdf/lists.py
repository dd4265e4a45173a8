"""Nested lists, from markers and indentation.

As in section 3.4 of the sequence tagger for FinSBD-2, an entry is the sibling of the one whose marker precedes its
own, and a first marker further right opens a sub-list. Here the sequence outranks the indent, which real documents
keep badly, and a list goes on after a paragraph that interrupts it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from finlake.udfs.pdf.markers import Reading, readings
from finlake.udfs.pdf.paragraphs import Paragraph

MAX_DEPTH = 4
_TOLERANCE_POINTS = 4


class Entry(NamedTuple):
    list_no: int
    depth: int
    marker: str
    first: int
    last: int
    """Its first and last paragraphs, sub-lists included."""


@dataclass(eq=False)
class _Item:
    marker: str
    reading: Reading
    x: float
    inner_x: float
    """A paragraph that starts here or further right belongs to the item."""
    first: int
    last: int
    parent: "_Item | None" = None
    siblings: list["_Item"] = field(default_factory=list)
    """All items of its level in its list, itself included."""

    @property
    def line(self) -> list["_Item"]:
        """From the outermost item down to this one."""
        return [*self.parent.line, self] if self.parent else [self]


def find_lists(paragraphs: list[Paragraph], headings: set[int]) -> list[Entry]:
    items: list[_Item] = []
    stack: list[_Item] = []
    for index, paragraph in enumerate(paragraphs):
        if paragraph.is_aside and index not in headings:
            continue
        x = min(line.left for line in paragraph.lines[:2]) - paragraph.shift
        if index in headings or not paragraph.markers:
            # A paragraph after a short item such as "Voting rights:" belongs to that item, even without an indent.
            is_announced = index not in headings and bool(stack) and _is_label(paragraphs[index - 1])
            while stack and x < stack[-1].inner_x - _TOLERANCE_POINTS and not is_announced:
                stack.pop()
            if index in headings:
                continue
        for position, marker in enumerate(paragraph.markers):
            x = marker.left - paragraph.shift
            item = _Item(marker.text, readings(marker.text)[0], x, _inner_x(paragraph, position), index, index)
            leads_in = index > 0 and paragraphs[index - 1].lines[-1].text.endswith(":")
            if position:
                item.parent = stack[-1]
            else:
                _place(item, stack, items[-1].line if items and index - items[-1].last < 8 else [], leads_in)
            item.siblings.append(item)
            items.append(item)
            stack = item.line[-12:]
        for item in [] if paragraph.is_row else stack:
            item.last = index
    return _entries(items)


def _is_label(paragraph: Paragraph) -> bool:
    return bool(paragraph.markers) and len(paragraph.words) < 8 and paragraph.lines[-1].text.endswith(":")


def _inner_x(paragraph: Paragraph, position: int) -> float:
    first = paragraph.lines[0]
    marker, text = first.words[position], first.words[position + 1]
    wrapped = paragraph.lines[1].left if len(paragraph.lines) > 1 and len(set(paragraph.pages[:2])) == 1 else text.left
    return max(min(text.left, wrapped), marker.left + 2 * _TOLERANCE_POINTS) - paragraph.shift


def _place(item: _Item, stack: list[_Item], recent: list[_Item], leads_in: bool) -> None:
    """Sets the item's parent and siblings. `recent` is the stack after the last item, before prose closed any level."""
    options = readings(item.marker)
    for other in reversed(recent or stack):
        following = Reading(other.reading.series, other.reading.number + bool(other.reading.number))
        is_aligned = abs(item.x - other.x) <= 2 * _TOLERANCE_POINTS
        is_certain = following.number > 0 and options[0].number > 1  # "(i)" may follow "(h)", or open a sub-list
        is_open = other in stack or (following.number > 0 or not leads_in)
        if following in options and (is_aligned or is_certain) and is_open and (other in stack or following.number):
            item.reading, item.parent, item.siblings = following, other.parent, other.siblings
            return
    for other in reversed(stack):
        if abs(item.x - other.x) <= _TOLERANCE_POINTS and other.reading.series == item.reading.series:
            # A number was skipped or repeated, or the numbering starts again.
            item.parent, item.siblings = other.parent, other.siblings if item.reading.number != 1 else []
            return
        opens_series = item.reading.number <= 1 and other.reading.series != item.reading.series
        is_level = item.x > other.x - _TOLERANCE_POINTS
        if item.x > other.x + _TOLERANCE_POINTS or (opens_series and (leads_in or (is_level and other.reading.number))):
            item.parent = other
            return


def _entries(items: list[_Item]) -> list[Entry]:
    """Numbers the lists and their depths. An item without siblings does not count as a list."""
    numbers: dict[int, int] = {}
    entries = []
    for item in items:
        if len(item.siblings) > 1:
            line = [each for each in item.line if len(each.siblings) > 1]
            number = numbers.setdefault(id(line[0].siblings), len(numbers) + 1)
            entries.append(Entry(number, min(len(line), MAX_DEPTH), item.marker, item.first, item.last))
    return entries
