"""Finds the noun phrases of an English sentence, from lists of the words that stand between them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from finlake.udfs.document import Span
from finlake.udfs.text.words import word_set

NUMBER, DATE = "#", "@"
VERBS = word_set(
    "is are was were be been being totaled totalled totals totaling amounted equaled aggregated approximated "
    "increased increases increase decreased decreases decrease rose rises fell falls grew grow grows declined decline "
    "declines dropped improved expanded contracted climbed reached came ranged range remained stood represented "
    "averaged averaging ranging up down ended finished exceeded aggregating growing"
)
"""The verbs that join a subject to its amount."""
_REPORTING = word_set(
    "had has have recorded recognized reported incurred includes included include including received held issued "
    "repaid generated delivered expect expects expected anticipate made posted pledged reflects reflecting saw "
    "consisted consists consisting resulted resulting achieved returned raised reduced lowered will would should we "
    "it they i said spent invested representing reduce what there we're we've we'll it's that's let me highlight "
    "excludes excluded exclude excluding represents comprises comprised provides relate relates entered completed "
    "authorized reclassified using increasing reducing recording do does did not can could declared imposed removed "
    "agreed allocated holds maintains sold presented valued measured offset driven believe think "
    "expecting targeting we'd you you've"
)
_DETERMINERS = word_set("the a an our its their this these those that such any all 's ’s ’ ' company corporation firm")
_PREPOSITIONS = word_set(
    "of in for at on to from with by as during under over through into than within versus compared upon after before "
    "following due above below"
)
_JOINERS = word_set(
    "and or but which that while when where because if so who however also respectively additionally accordingly "
    "therefore still primarily previously approximately mainly partially largely"
)
_TIMES = word_set(
    "fiscal year years quarter quarters period periods month months date end first second third fourth last prior "
    "next january february march april may june july august september october november december each both ago "
    "year-over-year sequentially annually today now"
) | {DATE}
_CLAUSE_ENDS = word_set(", ; : . ( ) • — – that but while when where because if so however")
_STOPS = VERBS | _REPORTING | _JOINERS | _CLAUSE_ENDS | _PREPOSITIONS | _TIMES | {NUMBER}
_INSIDE = word_set("and of on in for from to by under")
_ENDS_OF_PHRASE = _STOPS - _INSIDE
_NEVER_LAST = _STOPS | _DETERMINERS | word_set("related associated attributable based remaining higher lower")
_BEFORE_SUBJECT = _JOINERS | _TIMES
_OPENS_ASIDE = word_set("which including excluding inclusive plus primarily")
_MEASURES = word_set("amount amounts value values")
_MAX_WORDS = 12

_WORD = re.compile(
    r"(?:U\.S|Inc|Corp|St) ?\.|(?i:level|tier|topic|phase) \d+\b|as a percent(?:age)?\b|"  # each counts as one word
    r"['’]s\b|\w+(?:[-/&.]\w+|['’](?!s\b)\w+)*|[^\w\s\u200b#@]"
)
_DATE = re.compile(r"(?:[QH]|[FC]Y)?\d+(?:[QH]\d*|st|nd|rd|th)?")
_ASIDE = re.compile(r"/? ?\([^()]{4,40}\)(?: ?/)?")
_ADVERB_OR_MARK = re.compile(r"\w+[degklnrst]ly|[\W_]+")
_OPENS_SENTENCE = word_set("The In As On At We Our For During")


class Word(NamedTuple):
    text: str
    """In lower case. `#` is a quantity, and `@` part of a date."""
    start: int
    end: int


def split(text: str, quantities: Sequence[Span]) -> list[Word]:
    """The words of a text, without short asides in brackets, as in "gains (losses) on swaps"."""
    words, done = list[Word](), 0
    for start, end in (*quantities, (len(text), len(text))):
        for each in _WORD.finditer(_ASIDE.sub(lambda aside: " " * len(aside[0]), text[done:start])):
            if each[0] in _OPENS_SENTENCE:  # a heading may run into it with no full stop
                words.append(Word(".", done + each.start(), done + each.start()))
            words.append(Word(_folded(each[0]), done + each.start(), done + each.end()))
        words.append(Word(NUMBER, start, end))
        done = end
    return words[:-1]


def joined(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def phrase_after(words: list[Word]) -> list[Word]:
    """The phrase that the words begin with."""
    words = _without_lead(words)[:_MAX_WORDS]
    if words and words[0].text in _STOPS:
        return []
    return _without_tail(words[: next((n for n, word in enumerate(words) if word.text in _ENDS_OF_PHRASE), None)])


def phrase_before(words: list[Word]) -> list[Word]:
    """The phrase that the words end with. In "loans with a fair value" it is the loans."""
    words = words[:-2] if joined(words[-2:]) == ", net" else words
    if not words or words[-1].text in _NEVER_LAST or words[-1].text == "net":
        return []
    start = len(words) - 1
    while start > max(0, len(words) - _MAX_WORDS) and words[start - 1].text not in _ENDS_OF_PHRASE:
        if words[start - 1].text == "and" and words[start].text in _DETERMINERS:
            break
        start -= 1
    phrase = _without_lead(words[start:], _INSIDE)
    links = [n for n in range(max(1, start - 1), len(words)) if words[n].text in ("in", "with")]
    return (phrase_before(words[: links[-1]]) or phrase) if links and words[-1].text in _MEASURES else phrase


def subject(words: list[Word]) -> list[Word]:
    """The subject of the last clause that has one. Openings such as "In 2019,", asides and "we" do not count."""
    clauses: list[list[Word]] = [[]]
    for word, previous in zip(words, ["", *(each.text for each in words)], strict=False):
        if word.text in _CLAUSE_ENDS or (word.text == "and" and previous in (NUMBER, DATE, "respectively")):
            clauses.append([])
        else:
            clauses[-1].append(word)
    for clause in reversed(clauses):
        if not clause or _is_aside(clause):
            continue
        reporting = [n + 1 for n, word in enumerate(clause[:4]) if word.text in _REPORTING]
        is_reported = reporting and not _without_lead(clause[: reporting[0] - 1])
        if phrase := phrase_after(_without_lead(clause[reporting[-1] :] if is_reported else clause, _BEFORE_SUBJECT)):
            return phrase
    return []


def items(words: list[Word], phrase: list[Word]) -> list[list[Word]]:
    """The items of the list that the phrase is part of, as in "cash, loans and debt"."""
    first = last = words.index(phrase[0])
    while first and (words[first - 1].text == "," or words[first - 1].text not in _ENDS_OF_PHRASE):
        first -= 1
    while last < len(words) and (words[last].text == "," or words[last].text not in _ENDS_OF_PHRASE):
        last += 1
    listed = _without_tail(words[first:last])
    cuts = [n for n, word in enumerate(listed) if word.text == ","]
    ands = [n for n, word in enumerate(listed) if word.text == "and" and n > max(cuts, default=0)]
    bounds = [-1, *cuts, *ands[:1], len(listed)]
    parts = (listed[start + 1 : end] for start, end in pairwise(bounds))
    return [part for each in parts if (part := _without_tail(_without_lead(each, _INSIDE)))]


@lru_cache(maxsize=1 << 16)
def _folded(written: str) -> str:
    return DATE if _DATE.fullmatch(written) else written.lower()


def _is_aside(clause: list[Word]) -> bool:
    is_net = clause[0].text == "net" and (len(clause) == 1 or clause[1].text in _STOPS)  # "debt, net of fees, was"
    return is_net or clause[0].text in _OPENS_ASIDE


def _without_lead(words: list[Word], also: frozenset[str] = frozenset()) -> list[Word]:
    firsts = (n for n, word in enumerate(words) if word.text not in _DETERMINERS and word.text not in also)
    return words[next(firsts, len(words)) :]


def _without_tail(words: list[Word]) -> list[Word]:
    while words and (words[-1].text in _NEVER_LAST or _ADVERB_OR_MARK.fullmatch(words[-1].text)):
        words = words[:-1]
    return words
