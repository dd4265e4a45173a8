"""Removes page "furniture": running headers, running footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from finlake.udfs.pdf.lines import Line, joined, rows_of
from finlake.udfs.pdf.pages import Box
from finlake.udfs.text.lines import BACK_LINK, PAGE_NUMBER, is_closed

_EDGE_ROWS = 4
"""This many rows at the top and at the bottom of a page can be furniture."""
_MARGIN_SHARE = 0.11
_PAGE_OF = re.compile(r"(?:page\s*)?\d{1,4}\s*(?:/|sur|of|de)\s*\d{1,4}|page\s*\d{4}|1[0-8]\d\d", re.I)
_VARYING = re.compile(r"\d+|(?<!part )\b[ivx]{1,5}\b|\s")

Row = list[Line]


def without_furniture(pages: list[list[Line]], frames: list[Box]) -> list[list[Line]]:
    """Furniture recurs at the same height on a neighbouring page, or stands where most pages have furniture.

    Only neighbours count, because an umbrella prospectus repeats whole pages for each of its funds.
    """
    edges = [list(_edges(rows_of(lines))) for lines in pages]
    heights: defaultdict[tuple[int, str], list[float]] = defaultdict(list)
    for number, page in enumerate(edges):
        for row in (row for edge in page for row in edge):
            heights[number, _shape(row)].append(row[0].y)

    def recurs(number: int, row: Row) -> bool:
        shape = _shape(row)
        near = (y for step in (-2, -1, 1, 2) for y in heights.get((number + step, shape), ()))
        return len(row) < 4 and any(abs(y - row[0].y) < 4 for y in near) and not _is_body(row, frames[number])

    known: set[int] = set()
    bands: Counter[tuple[int, float, bool]] = Counter()
    for number, page in enumerate(edges):
        for edge in page:
            for depth, row in enumerate(edge):
                if not (recurs(number, row) or (depth < 2 and _is_page_number(row))):
                    break
                known.update(map(id, row))
        bands.update((round(line.y / 3), line.size, id(line) in known) for line in pages[number])
    for row in (edge[0] for page in edges for edge in page if edge):
        band = round(row[0].y / 3), row[0].size
        if bands[*band, True] >= max(3, 2 * bands[*band, False]):
            known.update(map(id, row))
    return [[line for line in lines if id(line) not in known] for lines in pages]


def _edges(rows: list[Row]) -> Iterator[list[Row]]:
    """The rows at the top and at the bottom that a gap sets off from the text, from the edge inwards."""
    for side in (rows, rows[::-1]):
        gaps = [
            n + 1
            for n, (row, inner) in enumerate(pairwise(side[: _EDGE_ROWS + 1]))
            if abs(row[0].y - inner[0].y) > 1.5 * min(row[0].size, inner[0].size)
        ]
        yield side[: max(gaps, default=1)]


def _is_body(row: Row, frame: Box) -> bool:
    """A row inside the text area is body text unless it has a page number: browsers print footers at any height."""
    is_inside = _MARGIN_SHARE < (row[0].y - frame.top) / (frame.bottom - frame.top or 1) < 1 - _MARGIN_SHARE
    text = joined(row).text
    return is_inside and (is_closed(text) or not re.search(r"(?<!\d)\d{1,3}(?!\d)", text))


def _shape(row: Row) -> str:
    return "".join(sorted(_VARYING.sub("", line.text.lower()) for line in row))


def _is_page_number(row: Row) -> bool:
    text = joined(row).text
    return any(pattern.fullmatch(text) for pattern in (PAGE_NUMBER, _PAGE_OF, BACK_LINK)) and not text.endswith(".")
