"""A document as a list of paragraphs, table rows and page breaks, and that list as stored text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from finlake.udfs.text.lines import continues

Span = tuple[int, int]

_BULLETS = frozenset("•●◦▪■·")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u2060\ufeff]")


class Block(NamedTuple):
    text: str
    table_rows: int = 0
    """For a table row, the number of rows in its table. 0 for a paragraph."""


PAGE_BREAK = Block("")


def tidy(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())


def to_text(blocks: Iterable[Block]) -> tuple[str, list[Span]]:
    """One line a block, with cut sentences rejoined, and the spans that hold tables."""
    pieces: list[str] = []
    tables: list[Span] = []
    length, previous, turned_page = 0, None, False
    for block in blocks:
        if block is PAGE_BREAK:
            turned_page = True
            continue
        if previous:
            both_prose = not previous.table_rows and not block.table_rows
            joins = both_prose and (previous.text in _BULLETS or continues(previous.text, block.text, turned_page))
            pieces.append(" " if joins else "\n")
            length += 1
        if block.table_rows:
            start = tables.pop()[0] if previous and previous.table_rows else length
            tables.append((start, length + len(block.text)))
        pieces.append(block.text)
        length += len(block.text)
        previous, turned_page = block, False
    return "".join(pieces), tables
