"""Lines that look like headings, for text that has no Item numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from finlake.udfs.edgar.blocks import EMPHASIS, LINK, TARGET
from finlake.udfs.text.lines import is_closed, is_title_case

_LINE = re.compile(r"[^\n]+")
_RUN_IN = re.compile(r"[A-Z][^a-z.\t]{5,150}\.(?= )")


class Heading(NamedTuple):
    start: int
    title: str
    weight: int
    """One each for bold type, capitals and being a link's target."""

    @property
    def letters(self) -> str:
        return letters_of(self.title)


def headings(text: str, start: int, end: int, marks: dict[int, int]) -> Iterator[Heading]:
    for line in _LINE.finditer(text, start, end):
        run_in = _RUN_IN.match(line[0])
        title = run_in[0] if run_in else line[0]
        if len(title) > 200 or title.count("\t") > 1 or re.search(r"\t\W*\d", title):
            continue
        mark = marks.get(line.start(), 0)
        weight = bool(mark & EMPHASIS) + bool(mark & TARGET) + title.isupper()
        if weight or is_title_case(title) or (len(title) < 70 and not is_closed(title)):
            yield Heading(line.start(), title, weight)


def is_only_a_link(mark: int) -> bool:
    """Whether the line is a link and not also a target, as a row of a table of contents is. A heading may be both."""
    return mark & (LINK | TARGET) == LINK


def letters_of(title: str) -> str:
    return re.sub("[^a-z]", "", title.lower())
