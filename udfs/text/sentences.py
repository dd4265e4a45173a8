"""Prose sentences as spans of a text. Tables, headings and page numbers are left out."""

import re
from collections.abc import Iterator

from finlake.udfs.document import Span
from finlake.udfs.text.lines import (
    BACK_LINK,
    MARKER,
    PAGE_NUMBER,
    continues,
    is_closed,
    is_heading,
    is_list_entry,
    is_title_case,
)

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_MARKER = re.compile(rf"{MARKER}\s+|[•●◦▪■]\s*")
_STOP = re.compile(
    r"(?<![.!?])[.!?]+[\"'”’)\]]*(?=\s+[\"'“‘(\[]?(?:[A-ZÀ-Ý0-9$€£•●]|[a-z][A-Z]))"
    r"|(?<=[a-z]{3})\.(?=[A-Z][a-z]*\s)"  # other parsers glue paragraphs together
    r"|(?<=\S)(?=\s+[•●▪]\s?\w)"
)
_LAST_WORD = re.compile(r"[\w.&/]*$")
_NEXT_WORD = re.compile(r"\W*(\w*)(\.?)")
_NEVER_LAST = "mr mrs ms messrs mmes dr prof hon rev gen sen rep gov vs v e.g i.e cf viz approx ft mt st"
_BEFORE_NUMBER = (
    "no nos jan feb mar apr jun jul aug sep sept oct nov dec sec secs art reg regs rul proc p pp para fig vol ch "
    "ex supp stat app cl ste rs est fed"
)
_SOMETIMES_LAST = (
    "inc corp co cos ltd llc llp plc bros jr sr esq etc al dept mfg intl assn ave blvd rd sq mil cir civ ct dist "
    "del cal calif fla ill mass pa tex va pty pte mgmt ph.d lbs oz bn"
)
_OPENERS = (
    "a accordingly additionally after all also although among an any as at because before both but by certain "
    "during each for from further furthermore he his however if in it its many moreover most no on other our "
    "prior pursuant see she since some such that the their there therefore these they this those to under upon "
    "we when while with"
)
NEVER_LAST, BEFORE_NUMBER, SOMETIMES_LAST, OPENERS = (
    frozenset(words.split()) for words in (_NEVER_LAST, _BEFORE_NUMBER, _SOMETIMES_LAST, _OPENERS)
)
_INITIALS = re.compile(r"(?:[a-z]{1,2}\.)+[a-z]{1,2}|[a-z]")
_ITEM_NUMBER = re.compile(r"\b(?:Items?|ITEMS?|Note) \d{1,2}[A-C]?$")
_VERB = re.compile(r" (?:[a-z]+ed|rose|fell|grew|won|lost)\W")
_WORDY = re.compile(r"[^\W\d_]{2}")


def laid_out_sentences(text: str, start: int, end: int, tables: list[Span]) -> Iterator[Span]:
    """For a filing's text, where a line is a whole paragraph and the tables are known."""
    inside = [(first, last) for first, last in tables if first < end and last > start]
    for first, last in zip([start, *(span[1] for span in inside)], [*(span[0] for span in inside), end], strict=True):
        for line in _LINE.finditer(text, first, max(first, last)):
            if is_heading(line[0]):
                continue
            spans = list(split(text, *line.span()))
            if spans and _is_run_in_heading(text[slice(*spans[0])], len(spans) > 1):
                del spans[0]
            yield from (span for span in spans if not _is_tabular(text[slice(*span)]))


def loose_sentences(text: str, start: int, end: int) -> list[Span]:
    """For ready text, which may be wrapped, and may still hold tables and page numbers."""
    paragraphs = list(_paragraphs(text, start, end))
    prose = [span for span in paragraphs if not is_heading(text[slice(*span)])]
    # A text that is nothing but a headline is still to be read.
    spans = (sentence for span in prose or paragraphs for sentence in split(text, *span))
    return [span for span in spans if not _is_tabular(text[slice(*span)])]


def split(text: str, start: int, end: int) -> Iterator[Span]:
    """The sentences of one paragraph, without a list's bullet or number."""
    start = _after_marker(text, start, end)
    for stop in _STOP.finditer(text, start, end):
        if stop.start() > start and _ends_sentence(text, start, stop):
            if _WORDY.search(text, start, stop.end()):
                yield start, stop.end()
            start = _after_marker(text, stop.end(), end)
    if _WORDY.search(text, start, end):
        yield start, end


def _is_run_in_heading(first: str, has_more: bool) -> bool:
    """As "Net Sales." at the start of a paragraph, or a title after a list's number."""
    words = len(first.split())
    if not has_more:
        return is_title_case(first) and is_heading(first)
    return (words <= 2 and not _VERB.search(first)) or (words <= 8 and is_title_case(first))


def _after_marker(text: str, start: int, end: int) -> int:
    while start < end and text[start].isspace():
        start += 1
    marker = _MARKER.match(text, start, end)
    return marker.end() if marker else start


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    before = text[max(start, stop.start() - 20) : stop.start()]
    last, following = _LAST_WORD.search(before), _NEXT_WORD.match(text, stop.end())
    assert last and following
    word, upcoming = last[0].lower(), following[1].lower()
    opens_sentence = upcoming in OPENERS and not following[2]
    if not stop[0].startswith("."):
        return word != "yahoo" or opens_sentence
    if word in NEVER_LAST or (
        word in BEFORE_NUMBER
        and (upcoming[:1].isdigit() or (word == "no" and len(upcoming) < 3 and following[1].isupper()))
    ):
        return False
    if word in SOMETIMES_LAST or _INITIALS.fullmatch(word) or _ITEM_NUMBER.search(before):
        return opens_sentence or (stop[0] != "." and not text.startswith("(", following.start(1) - 1))
    return True


def _paragraphs(text: str, start: int, end: int) -> Iterator[Span]:
    span: Span | None = None
    previous = ""
    for match in _LINE.finditer(text, start, end):
        line = match[0]
        is_prose = _WORDY.search(line) and not (PAGE_NUMBER.fullmatch(line) or BACK_LINK.fullmatch(line))
        is_prose = is_prose and not _is_row(line)
        is_ending = span and not is_prose and line.endswith(".") and not previous.endswith(".")  # "... in\n2023."
        if span and (is_ending or (is_prose and _same_paragraph(previous, line, text[span[1] : match.start()]))):
            span = (span[0], match.end())
        else:
            if span:
                yield span
            span = match.span() if is_prose else None
        previous = line
    if span:
        yield span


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
    return side_by_side >= 3 and figures > 0.45 * len(tokens)
