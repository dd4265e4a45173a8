"""Finds by rules the entity that a numeral measures, as in "$5 million of debt" or "debt rose $5 million"."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from finlake.udfs.document import Span
from finlake.udfs.numerals.extraction import QUANTITIES, Numeral
from finlake.udfs.text.words import word_set

_WORD = re.compile(r"['’]s\b|\w+(?:[-/&.]\w+|['’](?!s\b)\w+)*|[^\w\s]")
_DATE = re.compile(r"(?:[QH]|[FC]Y)?\d+(?:[QH]\d*|st|nd|rd|th)?")
_CONTEXT_WORDS = 60
_MAX_ENTITY_WORDS = 12

_VERBS = word_set(
    "is are was were be been being totaled totalled totals totaling amounted amounts equaled aggregated approximated "
    "increased increases increase decreased decreases decrease rose rises fell falls grew grow grows declined decline "
    "declines dropped improved expanded contracted climbed reached came ranged range remained stood represented "
    "averaged averaging ranging up down ended finished exceeded"
)
_REPORTING = word_set(
    "had has have recorded recognized reported incurred includes included include including paid received held issued "
    "repaid generated delivered expect expects expected anticipate made posted pledged reflects reflecting saw "
    "consisted consists consisting resulted resulting achieved returned raised reduced lowered will would should we "
    "it they i said spent invested representing reduce what there we're we've we'll it's that's let me highlight"
)
_DETERMINERS = word_set("the a an our its their this these those that such any all 's ’s ’ ' company corporation firm")
_PREPOSITIONS = word_set(
    "of in for at on to from with by as during under over through into than within versus compared"
)
_JOINERS = word_set("and or but which that while when where because if so who however also respectively")
_HEDGES = word_set(
    "approximately about nearly roughly around over almost only just between from to by at of a an some more less "
    "than additional total estimated another top"
)
_TIMES = word_set(
    "fiscal year years quarter quarters period periods month months date end first second third fourth last prior "
    "next january february march april may june july august september october november december each both ago "
    "year-over-year sequentially annually today now"
)
_NUMBER = "#"
_CLAUSE_ENDS = word_set(", ; : . ( ) • — –") | word_set("but which while when where because if so however")
_STOPS = _VERBS | _REPORTING | _JOINERS | _CLAUSE_ENDS | _PREPOSITIONS | _TIMES | {_NUMBER, "@"}
_IN_LIST = word_set(", and to respectively") | {_NUMBER}
_LINKS = _HEDGES | {_NUMBER, ",", "and", "or"}
_CHANGES = _VERBS | word_set("growth rise related reduction improvement")
_ENDS_OF_PHRASE = _STOPS - {"and", "of"}
_BEFORE_PHRASE = (_STOPS | _DETERMINERS) - {"of"}
_BEFORE_SUBJECT = _JOINERS | _TIMES | {"@"}
_ENDS_OF_SUBJECT = _VERBS | _REPORTING | _TIMES | {_NUMBER, "@"}


class _Word(NamedTuple):
    text: str
    """In lower case. `#` is a quantity, and `@` part of a date."""
    start: int
    end: int


def entities(text: str, found: Sequence[Numeral]) -> list[Span | None]:
    """Returns each numeral's entity. Where no rule finds one, the previous numeral's is used: "$5, against $4"."""
    words, places, done = list[_Word](), dict[int, int](), 0
    for numeral in (each for each in found if each.kind in QUANTITIES):
        words += _split(text, done, numeral.start)
        places[numeral.start], done = len(words), numeral.end
        words.append(_Word(_NUMBER, numeral.start, numeral.end))
    words += _split(text, done, len(text)) if places else []
    spans: list[Span | None] = []
    last: Span | None = None
    for numeral in found:
        if (place := places.get(numeral.start)) is not None:
            before, after = words[max(0, place - _CONTEXT_WORDS) : place], words[place + 1 : place + _CONTEXT_WORDS]
            phrase = _entity(before, after, numeral.kind, is_first=last is None)
            last = (phrase[0].start, phrase[-1].end) if phrase else last
        spans.append(last if numeral.kind in QUANTITIES else None)
    return spans


def token_f1(text: str, said: Span | None, truth: Span | None) -> float:
    """The F1 between the whitespace-separated words that each of the two spans overlaps, compared by position."""
    counts = Counter(
        tuple(span is not None and span[0] < word.end() and word.start() < span[1] for span in (said, truth))
        for word in re.finditer(r"\S+", text)
    )
    both, one = counts[True, True], counts[True, False] + counts[False, True]
    return 2 * both / (2 * both + one) if both or one else 1.0


def _split(text: str, start: int, end: int) -> list[_Word]:
    return [_Word(_folded(each[0]), each.start(), each.end()) for each in _WORD.finditer(text, start, end)]


@lru_cache(maxsize=1 << 16)
def _folded(written: str) -> str:
    return "@" if _DATE.fullmatch(written) else written.lower()


def _entity(before: list[_Word], after: list[_Word], kind: str, is_first: bool) -> list[_Word]:
    is_next = [word.text for word in (*before[-1:], *after[:1])] in (["and", "of"], [",", "of"])
    if is_next and (phrase := _phrase_after(after, kind)):
        return phrase
    while after and after[0].text in _IN_LIST and any(word.text in (_NUMBER, "respectively") for word in after[:3]):
        after = after[1:]
    after = after[1:] if [word.text for word in after[:2]] in ([",", "of"], [",", "in"]) else after
    link = ""
    while before and before[-1].text in _LINKS:
        link, before = before[-1].text, before[:-1]
    if link == "of" and (phrase := _phrase_before(before)) and phrase[-1].text not in _VERBS:
        return phrase
    if before and before[-1].text in _VERBS and (phrase := _subject(before)):
        return phrase
    if phrase := _phrase_after(after, kind):
        return phrase
    return (_subject(before) or _phrase_before(before)) if is_first else []


def _phrase_after(words: list[_Word], kind: str) -> list[_Word]:
    """As in "$5 million of debt", "a 5% rise in sales" and "500 stores"."""
    if len(words) > 1 and words[0].text in _CHANGES:
        words = words[1:] if words[1].text in ("in", "of", "to") else words
    if words and words[0].text in (("of", "in", "to", "for") if kind == "money" else ("of", "in")):
        words = words[1:]
    words = _without_lead(words)
    ends = (n for n, word in enumerate(words) if word.text in _ENDS_OF_PHRASE or word.text.endswith("ly"))
    return _without_tail(words[: min(_MAX_ENTITY_WORDS, next(ends, len(words)))])


def _phrase_before(words: list[_Word]) -> list[_Word]:
    starts = (n + 1 for n in reversed(range(len(words))) if words[n].text in _BEFORE_PHRASE)
    return _without_lead(words[max(len(words) - _MAX_ENTITY_WORDS, next(starts, 0)) :])


def _subject(words: list[_Word]) -> list[_Word]:
    """Returns the subject of the last clause that has one. Openings such as "In 2019," and "we" do not count."""
    clauses: list[list[_Word]] = [[]]
    for word, previous in zip(words, ["", *(each.text for each in words)], strict=False):
        if word.text in _CLAUSE_ENDS or (word.text == "and" and previous in (_NUMBER, "@", "respectively")):
            clauses.append([])
        else:
            clauses[-1].append(word)
    for clause in reversed(clauses):
        reporting = [n + 1 for n, word in enumerate(clause[:4]) if word.text in _REPORTING]
        is_reported = reporting and not _without_lead(clause[: reporting[0] - 1])
        clause = _without_lead(clause[reporting[-1] :] if is_reported else clause, _BEFORE_SUBJECT)
        ends = (n for n, word in enumerate(clause) if word.text in _ENDS_OF_SUBJECT)
        phrase = _without_tail(clause[: min(_MAX_ENTITY_WORDS, next(ends, len(clause)))])
        if phrase and clause[0].text not in _PREPOSITIONS:
            return phrase
    return []


def _without_lead(words: list[_Word], also: frozenset[str] = frozenset()) -> list[_Word]:
    firsts = (n for n, word in enumerate(words) if word.text not in _DETERMINERS and word.text not in also)
    return words[next(firsts, len(words)) :]


def _without_tail(words: list[_Word]) -> list[_Word]:
    while words and (words[-1].text in _STOPS or words[-1].text in _DETERMINERS or not words[-1].text[0].isalnum()):
        words = words[:-1]
    return words
