"""Items of a report that follows its own outline, and maps Items to pages in a cross-reference index."""

import re
from dataclasses import dataclass

from finlake.udfs.document import Layout
from finlake.udfs.edgar.forms import Item
from finlake.udfs.sections.candidates import CLUE, item_lines, specificity
from finlake.udfs.sections.headings import Heading, headings, letters_of
from finlake.udfs.sections.section import Section, trimmed
from finlake.udfs.sections.status import section_status

_PAGES = re.compile(r"(?<![\w.])(\d{1,3})(?:\s?[-–]\s?(\d{1,3}))?(?![\w-])")
_NOTHING = re.compile(r"not applicable|none|n/a|reserved", re.I)


@dataclass(frozen=True)
class _Entry:
    item: Item
    heading: Heading | None
    start: int
    last_page: tuple[int, int] | None
    """The span of the last page, where the index gives a range."""


def indexed_sections(text: str, layout: Layout, items: tuple[Item, ...]) -> list[Section]:
    """An Item that is listed with several page ranges gets the one with its heading, or else the longest."""
    pages = {label: (start, end) for label, start, end in reversed(layout.pages) if end <= len(text)}
    lines = item_lines(text, layout.marks)
    entries: dict[str, _Entry] = {}
    elsewhere: dict[str, Section] = {}
    for line, following in zip(lines, [*(line.line_start for line in lines[1:]), None], strict=False):
        meanings = [item for item in items if item.number.rpartition(".")[2] == line.number]
        item = min(meanings, key=lambda item: specificity(line.title, item), default=None)
        if item is None or specificity(line.title, item) > CLUE:
            continue
        # An Item's pages may stand on rows of their own below it, one for each of its subjects.
        has_rows_below = following is not None and following - line.start < 1500 and not line.is_contents_row
        rows = text[line.start : following].split("\n") if has_rows_below else [line.title]
        references = " ".join(
            row.rpartition("\t")[2] for row in rows if "\t" in row and not re.match("part|signature", row, re.I)
        )
        ranges = [(first, last) for first, last in _PAGES.findall(references) if first in pages]
        if ranges:
            entries[item.number] = _entry(text, layout, item, ranges, pages)
        else:
            elsewhere[item.number] = Section(
                item.number, item.topic, "not_applicable" if _NOTHING.search(references) else "pointer"
            )
    sections = [_section(text, entry, list(entries.values()), pages) for entry in entries.values()]
    return (
        [*sections, *(section for number, section in elsewhere.items() if number not in entries)]
        if len(sections) >= 3
        else []
    )


def _entry(
    text: str, layout: Layout, item: Item, ranges: list[tuple[str, str]], pages: dict[str, tuple[int, int]]
) -> _Entry:
    options = []
    for first, last in ranges:
        titled = [
            each
            for each in headings(text, *pages[first], layout.marks)
            if re.search(item.clue, letters_of(each.title[:80]))
        ]
        heading = max(titled, key=lambda each: (each.weight, -each.start), default=None)
        entry = _Entry(item, heading, heading.start if heading else pages[first][0], pages.get(last))
        options.append((heading is not None, int(last or first) - int(first), entry))
    return max(options, key=lambda option: option[:2])[2]


def _section(text: str, entry: _Entry, entries: list[_Entry], pages: dict[str, tuple[int, int]]) -> Section:
    """A section ends where another Item starts, except that market risk is often inside MD&A and does not end it."""
    earliest = max(entry.start + 1, entry.last_page[0] if entry.last_page else 0)
    others = [
        other.start
        for other in entries
        if other.start >= earliest and (entry.item.topic, other.item.topic) != ("mdna", "market_risk")
    ]
    end = min(others, default=max(end for _, end in pages.values()))
    if entry.last_page and end - entry.last_page[1] > 3000:
        end = max(entry.last_page[1], entry.start + 1)
    span = trimmed(text, entry.start, end)
    # Without its heading, a section starts at the top of a page, and may hold the end of another.
    # The index does not say where market risk ends when it is inside MD&A.
    is_nested = entry.item.topic == "market_risk" and end - entry.start > 10_000
    status = section_status(text[slice(*span)], entry.item.topic) if entry.heading and not is_nested else "suspect"
    return Section(entry.item.number, entry.item.topic, status, span)
