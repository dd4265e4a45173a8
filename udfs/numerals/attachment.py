"""Finds by rules the entity that a numeral measures, as in "$5 million of debt" or "debt rose $5 million"."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from finlake.udfs.document import Span
from finlake.udfs.numerals import phrases
from finlake.udfs.numerals.extraction import QUANTITIES, Numeral
from finlake.udfs.numerals.phrases import DATE, NUMBER, VERBS, Word, joined, phrase_after, phrase_before, subject
from finlake.udfs.text.words import word_set

_CONTEXT_WORDS = 60
_IN_LIST = word_set(", and or to approximately about -")
_LINKS = word_set(
    "approximately about nearly roughly around over almost only just between from to by at of a an some more less "
    "than additional total estimated another top , and or"
)
_CHANGES = VERBS | word_set("growth rise reduction improvement")
_LEADS_TO_ENTITY = re.compile(
    r"(?:(?:is|are|was|were|primarily|mainly) )*(?:(?:relat(?:ed|es?|ing)|attributable|allocated) to|"
    r"associated with|(?:recorded|included|recognized|classified) (?:within|in|as)) "
)
_LISTED_DATES = re.compile(rf"{DATE} (?:, )?and (?:\w+ ){{0,3}}{DATE}")


def entities(text: str, found: Sequence[Numeral]) -> list[Span | None]:
    """Returns each numeral's entity. Where no rule finds one, the previous numeral's is used: "$5, against $4"."""
    kinds = {each.start: each.kind for each in found if each.kind in QUANTITIES}
    if not kinds:
        return [None] * len(found)
    words = phrases.split(text, [(each.start, each.end) for each in found if each.start in kinds])
    # "Respectively" pairs a list of amounts with a list of dates, or else with a list of entities.
    is_paired = "respectively" in text and not _LISTED_DATES.search(joined(words))
    spans = dict[int, Span | None]()
    last: Span | None = None
    for places in _lists(words, kinds):
        before = words[max(0, places[0] - _CONTEXT_WORDS) : places[0]]
        after = words[places[-1] + 1 : places[-1] + _CONTEXT_WORDS]
        phrase = _entity(before, after, kinds[words[places[0]].start], is_first=last is None)
        items = phrases.items(before if phrase[0] in before else after, phrase) if is_paired and phrase else []
        for place, each in zip(places, items if len(items) == len(places) > 1 else [phrase] * len(places), strict=True):
            spans[words[place].start] = last = (each[0].start, each[-1].end) if each else last
    return [spans.get(each.start) for each in found]


def token_f1(text: str, said: Span | None, truth: Span | None) -> float:
    """The F1 between the whitespace-separated words that each of the two spans overlaps, compared by position."""
    counts = Counter(
        tuple(span is not None and span[0] < word.end() and word.start() < span[1] for span in (said, truth))
        for word in re.finditer(r"\S+", text)
    )
    both, one = counts[True, True], counts[True, False] + counts[False, True]
    return 2 * both / (2 * both + one) if both or one else 1.0


def _lists(words: list[Word], kinds: dict[int, str]) -> list[list[int]]:
    """The places of the quantities, with those of a list or a range together: "$5, $4 and $3"."""
    places = [n for n, word in enumerate(words) if word.text == NUMBER]
    lists = [places[:1]]
    for previous, place in pairwise(places):
        is_alike = kinds[words[previous].start] == kinds[words[place].start]
        is_next = all(word.text in _IN_LIST for word in words[previous + 1 : place])
        # In "gains of $6 and $2 of debts", each amount has its own entity.
        is_apart = joined(words[previous - 1 : place + 2]) in ("of # and # of", "of # , # of", "of # , and # of")
        if is_alike and is_next and not is_apart:
            lists[-1].append(place)
        else:
            lists.append([place])
    return lists


def _entity(before: list[Word], after: list[Word], kind: str, is_first: bool) -> list[Word]:
    if joined(after[:2]) == ", respectively":
        after = after[3:] if joined(after[3:4]) in ("of", "in", "related", "for") else []
    link, has_article = "", joined(before[-1:]) in ("a", "an")
    while before and before[-1].text in _LINKS:
        link, before = before[-1].text, before[:-1]
    # "Raised sales by 5%" names the entity before the amount, and "shown by a 5% rise in sales" after it.
    if (link == "of" or (link == "by" and not has_article)) and (phrase := phrase_before(before)):
        return phrase
    if before and before[-1].text in VERBS and link not in ("a", "an", "and", ",") and (phrase := subject(before)):
        return phrase
    if phrase := _named_after(after, kind):
        return phrase
    return (subject(before) or phrase_before(before)) if is_first else []


def _named_after(words: list[Word], kind: str) -> list[Word]:
    """As in "$5 million of debt", "a 5% rise in sales", "$2 million related to leases" and "500 stores"."""
    if len(words) > 1 and words[0].text in _CHANGES and words[1].text in ("in", "of", "to"):
        words = words[1:]
    if lead := _LEADS_TO_ENTITY.match(joined(words[:6])):
        words = words[lead[0].count(" ") :]
    elif words and words[0].text in (("of", "in", "to", "for") if kind == "money" else ("of", "in")):
        words = words[1:]
    return phrase_after(words)
