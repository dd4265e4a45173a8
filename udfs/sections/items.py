"""The Items of a 10-K or 10-Q: where each starts and ends, and what state it is in."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from finlake.udfs.document import Layout
from finlake.udfs.edgar.forms import Item, items_of, numbers_of, required_items, topic_of
from finlake.udfs.sections.candidates import NUMBER_ONLY, Candidate, find_candidates, unnumbered_candidates
from finlake.udfs.sections.cross_reference import indexed_sections
from finlake.udfs.sections.genetic import genetic_chain
from finlake.udfs.sections.recovery import recover
from finlake.udfs.sections.section import Section, trimmed
from finlake.udfs.sections.selection import best_chain, greedy_chain
from finlake.udfs.sections.status import section_status, without_heading

Method = Literal["exact", "genetic", "greedy"]

_SIGNATURES = re.compile(
    r"\n[ \t]*(?:signatures?[.:]?$|pursuant to the requirements of (?:section 13|the sec))", re.I | re.M
)
_SECOND_PART = re.compile(r"\n[ \t]*part\s+II\W{1,9}other\s+information\W{0,3}\n", re.I)
_PART_LINE = re.compile(r"[ \t]*(?:part\s+[IV12]+\b.{0,60}|other information)", re.I)
_CERTAIN_SCORE = 5.5
"""The score of a heading with a title, a body, and bold type or capitals."""
_TITLED_TOPICS = {"mdna", "risk_factors", "financial_statements"}
_LONG_CHARS = 5000
"""A shorter section is unlikely to contain the text of an Item whose heading was missed."""


def find_items(
    text: str, layout: Layout, form: str | None, year: int | None, method: Method = "exact"
) -> list[Section]:
    items, required = items_of(form), required_items(form, year)
    if not items:
        return []
    main = text[: layout.parts[0][2]] if layout.parts else text
    chain = _choose(find_candidates(main, items, layout.marks), len(main), method)
    indexed = indexed_sections(main, layout, items) if len(chain) < len(required) / 2 else []
    if len(indexed) > len(chain):
        sections, chain = indexed, []
    else:
        chain = _with_unnumbered(main, layout, items, chain, required)
        sections = _cut(main, chain, required, form, year)
    present, shared = {section.item for section in sections}, _shared_numbers(chain)
    absent = {item.number: item.topic for item in required if item.number not in present}
    return [
        *(_with_stacked_mdna(text, sections) if chain else sections),
        *(Section(number, topic, "pointer" if number in shared else "missing") for number, topic in absent.items()),
        *recover(text, layout, sections),
    ]


def _choose(candidates: list[Candidate], length: int, method: Method) -> list[Candidate]:
    if method == "genetic":
        return genetic_chain(candidates, length)
    if method == "greedy":
        return greedy_chain(candidates)
    chain = best_chain(candidates)
    # Some filers put an Item out of order. Its heading counts if it is beyond doubt and the Item has no other.
    for stray in sorted(candidates, key=lambda each: -each.score):
        is_free = all(each.rank != stray.rank and each.start != stray.start for each in chain)
        if is_free and stray.score >= _CERTAIN_SCORE and stray.start > chain[0].start:
            chain.append(stray)
    return sorted(chain, key=lambda each: each.start)


def _with_unnumbered(
    text: str, layout: Layout, items: tuple[Item, ...], chain: list[Candidate], required: list[Item]
) -> list[Candidate]:
    """Adds headings that lack an Item number: for all Items if none has one, otherwise for missing main Items only."""
    wanted = ({item.topic for item in required} & _TITLED_TOPICS) - {each.item.topic for each in chain}
    if not wanted:
        return chain
    titles = unnumbered_candidates(text, items, layout.marks)
    if len(chain) < 2:
        titled = best_chain(titles)
        return titled if len(titled) > len(required) / 2 else chain
    fitting = [
        title
        for title in titles
        if title.item.topic in wanted
        and all(each.rank != title.rank and (each.rank < title.rank) == (each.start < title.start) for each in chain)
    ]
    return sorted([*chain, *best_chain(fitting)], key=lambda each: each.start)


def _shared_numbers(chain: list[Candidate]) -> set[str]:
    """The other Items of a heading such as "Items 7 and 7A", whose text stands under the first."""
    return {each.item.number.removesuffix(each.line.number) + number for each in chain for number in each.line.also}


def _cut(text: str, chain: list[Candidate], required: list[Item], form: str | None, year: int | None) -> list[Section]:
    if not chain:
        return []
    signatures = _SIGNATURES.search(text, chain[-1].start)
    ends = [*(each.line.line_start for each in chain[1:]), signatures.start() if signatures else len(text)]
    order = numbers_of(items_of(form))
    placed = {each.item.number for each in chain} | _shared_numbers(chain)
    topics = {each.item.topic for each in chain}
    missing = {item.number: item for item in required if item.number not in placed and item.topic not in topics}
    sections = []
    for each, end, next_rank in zip(chain, ends, [*(each.rank for each in chain[1:]), len(order)], strict=True):
        # The Items of a 10-Q's second part may have no numbers.
        second_part = _SECOND_PART.search(text, each.start, end - 400) if each.item.number.startswith("I.") else None
        span = _without_part_lines(text, each.start, second_part.start() if second_part else end)
        skipped = [missing[number] for number in order[each.rank + 1 : next_rank] if number in missing]
        topic = topic_of(form, each.item.number, year) if each.specificity == NUMBER_ONLY else each.item.topic
        may_run_on = span[1] - span[0] > _LONG_CHARS and _were_missed(skipped)
        status = "suspect" if may_run_on else section_status(text[slice(*span)], topic)
        sections.append(Section(each.item.number, topic, status, span))
    return sections


def _with_stacked_mdna(text: str, sections: list[Section]) -> Iterator[Section]:
    """Where the headings of MD&A and market risk stand together above one text, that text is MD&A."""
    for section, following in zip(sections, [*sections[1:], sections[-1]], strict=True):
        assert section.span and following.span
        is_stacked = (section.topic, following.topic) == ("mdna", "market_risk")
        both = section.span[0], following.span[1]
        if is_stacked and both[1] - both[0] > _LONG_CHARS and not without_heading(text[slice(*section.span)]):
            yield replace(section, status="pointer")
            yield replace(section, status=following.status, span=both, origin="recovered")
        else:
            yield section


def _were_missed(skipped: list[Item]) -> bool:
    """Whether these Items were missed rather than left out, so that their text is in the section before them."""
    return len(skipped) > 3 or any(item.topic in ("mdna", "financial_statements") for item in skipped)


def _without_part_lines(text: str, start: int, end: int) -> tuple[int, int]:
    """Trims lines such as "PART II" from the end of a section, since they belong to no Item."""
    _, end = trimmed(text, start, end)
    while (line_start := text.rfind("\n", start, end) + 1) and _PART_LINE.fullmatch(text, line_start, end):
        _, end = trimmed(text, start, line_start)
    return start, end
