"""Prose sentences as spans of a text. Tables, headings and page numbers are left out."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from finlake.errors import BadInput
from finlake.udfs.calls.notices import DIRECTION
from finlake.udfs.document import Span
from finlake.udfs.text.lines import (
    BACK_LINK,
    PAGE_NUMBER,
    continues,
    is_closed,
    is_heading,
    is_list_entry,
    is_title_case,
)
from finlake.udfs.text.splitter import after_marker, split

MAX_SENTENCE_CHARACTERS = 50_000
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_VERB = re.compile(r" (?:[a-z]+ed|rose|fell|grew|won|lost)\W")
_WORDY = re.compile(r"[^\W\d_]{2}")


Splitter = Callable[[str, int, int], Iterable[Span]]


def refuse_endless(start: int, end: int) -> None:
    """Rejects an overlong sentence. Tables repeat a sentence for each match in it, so they would grow quadratically."""
    if end - start > MAX_SENTENCE_CHARACTERS:
        raise BadInput(
            f"the sentence at offset {start:,} has {end - start:,} characters, and the limit is "
            f"{MAX_SENTENCE_CHARACTERS:,}; give the text full stops or blank lines"
        )


def unsplit(text: str, start: int, end: int) -> list[Span]:
    """A splitter that leaves each paragraph whole, for another detector to cut."""
    start = after_marker(text, start, end)
    return [(start, end)] if _WORDY.search(text, start, end) else []


def spoken_sentences(text: str, start: int, end: int, split: Splitter = split) -> Iterator[Span]:
    """For a turn of a call. Speech has no headings or tables, so all of it counts."""
    for line in spoken_lines(text, start, end):
        yield from split(text, *line)


def spoken_lines(text: str, start: int, end: int) -> list[Span]:
    """Without notes such as "(inaudible)"."""
    notes = [note.span() for note in DIRECTION.finditer(text, start, end)]
    return [line.span() for first, last in outside(notes, start, end) for line in _LINE.finditer(text, first, last)]


def prose_sentences(text: str, start: int, end: int, prose: list[Span], split: Splitter = split) -> Iterator[Span]:
    """For a PDF, whose type and geometry have shown which paragraphs are prose."""
    for first, last in prose[bisect_left(prose, (start, 0)) : bisect_left(prose, (end, 0))]:
        yield from split(text, first, last)


def laid_out_sentences(text: str, start: int, end: int, tables: list[Span], split: Splitter = split) -> Iterator[Span]:
    """For a filing's text, where a line is a whole paragraph and the tables are known."""
    for first, last in outside(tables, start, end):
        for line in _LINE.finditer(text, first, last):
            if is_heading(line[0]):
                continue
            spans = list(split(text, *line.span()))
            if spans and _is_run_in_heading(text[slice(*spans[0])], len(spans) > 1):
                del spans[0]
            yield from (span for span in spans if not _is_tabular(text[slice(*span)]))


def loose_sentences(text: str, start: int, end: int, split: Splitter = split) -> list[Span]:
    """For text ingested from a table, which may be hard-wrapped and may still contain tables and page numbers."""
    lines = list(_LINE.finditer(text, start, end))
    lacks_stops = _has_a_sentence_a_line([line[0] for line in lines])
    paragraphs = list(_paragraphs(text, lines, lacks_stops))
    titles = (span for span in paragraphs if is_heading(text[slice(*span)]))
    headings = {span for span in titles if not lacks_stops or is_title_case(text[slice(*span)])}
    prose = [span for span in paragraphs if span not in headings]
    # A text that is nothing but a headline is still to be read.
    spans = (sentence for span in prose or paragraphs for sentence in split(text, *span))
    return [span for span in spans if not _is_tabular(text[slice(*span)])]


def outside(spans: list[Span], start: int, end: int) -> list[Span]:
    """Returns the parts of the range from `start` to `end` that the sorted `spans` do not cover."""
    bounds = [start, *(bound for span in spans if span[0] < end and span[1] > start for bound in span), end]
    return [(first, last) for first, last in zip(bounds[::2], bounds[1::2], strict=True) if first < last]


def _is_run_in_heading(first: str, has_more: bool) -> bool:
    """As "Net Sales." at the start of a paragraph, or a title after a list's number."""
    words = len(first.split())
    if not has_more:
        return is_title_case(first) and is_heading(first)
    return (words <= 2 and not _VERB.search(first)) or (words <= 8 and is_title_case(first))


def _has_a_sentence_a_line(lines: list[str]) -> bool:
    """Whether each sentence has its own line and no full stop, as in some corpora, and is not merely wrapped."""
    bare = [
        len(line)
        for line, following in pairwise(lines)
        if following[0].isupper() and not is_closed(line) and not is_heading(line) and not is_list_entry(line)
    ]
    return len(bare) >= 5 and sum(bare) > 0.4 * sum(map(len, lines))


def _paragraphs(text: str, lines: list[re.Match[str]], lacks_stops: bool) -> Iterator[Span]:
    span: Span | None = None
    previous = ""
    for match, following in zip(lines, [*lines[1:], None], strict=False):
        line = match[0]
        if span and following and _is_page_turn(previous, line, following[0]):
            span = (span[0], match.end())
            continue
        is_prose = (_WORDY.search(line) or "§" in line) and not (
            PAGE_NUMBER.fullmatch(line) or BACK_LINK.fullmatch(line)
        )
        is_prose = is_prose and not _is_row(line)
        is_ending = span and not is_prose and line.endswith(".") and not previous.endswith(".")  # "... in\n2023."
        may_go_on = is_prose and (not lacks_stops or line[0].islower())
        if span and (is_ending or (may_go_on and _same_paragraph(previous, line, text[span[1] : match.start()]))):
            span = (span[0], match.end())
        else:
            if span:
                yield span
            span = match.span() if is_prose else None
        previous = line
    if span:
        yield span


def _is_page_turn(previous: str, line: str, following: str) -> bool:
    """Whether the line is a page number in mid-sentence. The text is stored unchanged, so the sentence includes it."""
    is_number = len(line) < 12 and PAGE_NUMBER.fullmatch(line) is not None
    return is_number and len(previous) > 60 and following[0].islower() and continues(previous, following)


def _same_paragraph(line: str, following: str, gap: str) -> bool:
    if len(gap.replace("\r\n", "\n").strip(" \t")) > 1:  # a blank line
        return continues(line, following)
    if is_list_entry(following) or line.endswith(":"):
        return False
    if following[0].islower() or continues(line, following):
        return True
    return not is_heading(line) and not (is_closed(line) and is_heading(following))


def _is_row(line: str) -> bool:
    cells = re.split(r"\t|\s\|\s| {3,}", line)
    return len(cells) > 2 and not _WORDY.search(cells[-1]) and not _WORDY.search(cells[-2])


def _is_tabular(sentence: str) -> bool:
    tokens = sentence.split()
    figures = sum(not _WORDY.search(token) for token in tokens)
    # A sentence full of figures parts them with commas and "and". A table has only space between them.
    side_by_side = len(re.findall(r"[\d%)—]\s+[$(]*\s?[\d—]", sentence)) if figures >= 8 else 0
    return side_by_side >= 3 and "§" not in sentence and figures > 0.45 * len(tokens)
