"""Where the sentences of one paragraph end. Every kind of document is split here."""

import re
from collections.abc import Iterator

from finlake.udfs.document import Span
from finlake.udfs.text.abbreviations import BEFORE_NUMBER, CAPITALISED, NEVER_LAST, OPENERS, SOMETIMES_LAST
from finlake.udfs.text.lines import MARKER

_NOTE = r"\[[^\]\n]{1,20}\]\]?"
_MARKER = re.compile(
    rf"(?:{MARKER}\s+|[•●◦▪■]\s*|(?:{_NOTE})*\[(?:\d{{1,3}}|\*+)\]\s+|\d*\*\d{{1,4}}\s+"  # a reporter's page: *154
    r"|¶\s?\d{1,3}\.?\s+(?=[A-Z])|\d{1,2}\s+(?=(?:The|This|In|See|We|An?|As|For)\s)"  # a footnote's number
    r"|(?:[IVX]{2,4}|[A-Z](?=\.\s+(?:The|In|If|An?|[A-Z][a-z]+ [a-z]+)\s)|(?:\d{1,2}\.)+\d{1,2}|\dst|\dn?d|\dth)\.\s+)+"
)
_STOP = re.compile(
    r"[.!?…•●▪](?:"
    r"(?<=[.!?…])(?<![.!?…]{2})[.!?…]*(?:[ \xa0]\.){0,4}(?P<closers>(?:[\"'”’)\]]|\s?»|(?<=') \"(?=\s)){0,4})"
    rf"(?P<note>(?:{_NOTE}){{1,3}}|(?<!\d\.)(?<![A-Z]\.)\d{{1,2}}|[*†]{{1,3}}|[¹²³⁰⁴-⁹]{{1,2}})?"
    r"(?=\s+(?:[\"'“‘(\[]{0,3}|«\s?)(?:[A-ZÀ-ÝŒ0-9$€£§¶•●]|[a-z][A-Z]|\*\d))"
    r"|(?<=[a-z]{3}\.)(?=[A-Z][a-z]*\s)"  # other parsers glue paragraphs together
    r"|(?<=\s[•●▪])(?P<bullet>)(?=\s?\w))"
)
_LAST_WORD = re.compile(r"(?:[\w&/.-]|(?<=\w)['’](?=[lnt]))*$")
_NEXT_WORD = re.compile(r"\W*(\w*)(\.?)")
_INITIALS = re.compile(r"(?:[a-z]{1,2}\.)+[a-z]{1,2}|[a-z]")
_ITEM_NUMBER = re.compile(r"\b(?:Items?|ITEMS?|Note) \d{1,2}[A-C]?$")
_LETTERED = re.compile(r"\b(?:Class|Series|Appendix|Annexe?|Exhibit|Schedule|Section|Part|Form|Regulation|Plan) \w$")
_SERIES = re.compile(r"\s+\d(?:d|th)\b")
_REFERENCE = re.compile(r" \(\w{1,3}\),? [a-z(]")
"""As after the number in "see paragraph 1. (D) below"."""
_CONTENT = re.compile(r"[^\W\d_]{2}|[A-Z]\.[A-Z]|§")
_BRACKET = re.compile(r"[()]")
_MAX_BRACKET_CHARACTERS = 400


def split(text: str, start: int, end: int) -> Iterator[Span]:
    """The sentences between two offsets, without a list's bullet or number."""
    start = after_marker(text, start, end)
    for stop in _STOP.finditer(text, start, end):
        is_bullet = stop["bullet"] is not None
        if stop.start() > start and (is_bullet or _ends_sentence(text, start, end, stop)):
            last = start + len(text[start : stop.start()].rstrip()) if is_bullet else stop.end()
            if _CONTENT.search(text, start, last):
                yield start, last
            start = after_marker(text, last, end)
    if _CONTENT.search(text, start, end):
        yield start, end


def after_marker(text: str, start: int, end: int) -> int:
    while start < end and text[start].isspace():
        start += 1
    marker = _MARKER.match(text, start, end)
    return marker.end() if marker else start


def _ends_sentence(text: str, start: int, end: int, stop: re.Match[str]) -> bool:
    before = text[max(start, stop.start() - 20) : stop.start()]
    last, following = _LAST_WORD.search(before), _NEXT_WORD.match(text, stop.end(), end)
    assert last and following
    written, upcoming = last[0], following[1]
    word = written.lower().replace("’", "'")
    is_aside = text[following.start(1) - 1] == "("
    opens_sentence = upcoming.lower() in OPENERS and (not following[2] or upcoming == "Id") and not is_aside
    is_reference = word.isdigit() and (_REFERENCE.match(text, stop.end()) or before[: -len(word)].endswith("“"))
    if is_reference or _is_in_brackets(text, start, stop.end(), end):
        return False
    if stop[0][0] in "!?":
        return word != "yahoo" or opens_sentence
    if stop[0].startswith(("…", "..", ". .")) or not (word or before.rstrip()[-1:].isalnum() or before[-1] != " "):
        return _is_ellipsis_last(stop[0], before, opens_sentence, upcoming)
    tail = re.split("[.-]", word)[-1]  # Fed.Cir., ex-Gov.
    is_number = upcoming[:1].isdigit() or text[following.start(1) - 2] == "§"
    is_title = written in ("MR", "MRS", "DR") or (word in NEVER_LAST and not (written.isupper() and len(word) > 1))
    if is_title or (word in ("id", "ibid") and (is_number or is_aside)) or _SERIES.match(text, stop.end()):
        return False
    if tail in BEFORE_NUMBER and (is_number or (tail in ("no", "art") and upcoming.isupper())):
        return bool(stop["closers"]) and tail == "no"
    if _LETTERED.search(before):
        return not is_aside
    is_short_form = (
        tail in SOMETIMES_LAST
        or word in SOMETIMES_LAST
        or (tail in CAPITALISED and written[-len(tail) :].istitle())
        or (_INITIALS.fullmatch(word.removeprefix("non-")) and not before.endswith(("'s", "’s", "'t", "’t")))
    )
    if is_short_form or _ITEM_NUMBER.search(before):
        is_closed = stop["closers"] not in (None, "", "'", "’") and not is_aside and not is_number
        return opens_sentence or is_closed or bool(stop["note"])
    return True


def _is_ellipsis_last(dots: str, before: str, opens_sentence: bool, upcoming: str) -> bool:
    """Three dots mark an omission. A fourth, or a closing quote, ends the sentence as well."""
    is_final = dots.count(".") + 3 * dots.count("…") > 3 or dots[-1] not in ".…"
    return is_final or (opens_sentence and upcoming != "I" and not before.endswith(" "))


def _is_in_brackets(text: str, start: int, position: int, end: int) -> bool:
    """Inside an aside such as a citation, and not inside whole sentences that stand in brackets."""
    opening = text.rfind("(", max(start + 1, position - _MAX_BRACKET_CHARACTERS), position)
    if opening < 0:
        return False
    depth = 0
    for bracket in _BRACKET.finditer(text, max(start + 1, position - _MAX_BRACKET_CHARACTERS), position):
        depth = depth + 1 if bracket[0] == "(" else max(depth - 1, 0)
    for bracket in _BRACKET.finditer(text, position, min(end, position + _MAX_BRACKET_CHARACTERS)) if depth else ():
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return True
    return False
