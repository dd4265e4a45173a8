"""Hedges and non-answers in what executives say, and what they say of their guidance."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mean, median

from finlake.udfs.numerals.extraction import numerals

_HEDGE = re.compile(
    r"\b(?:(?:i|we) (?:think|believe|guess|suppose)|i(?:'d| would) say|maybe|perhaps|probably|possibly|hopefully|might"
    r"|seems?|somewhat|roughly|more or less|a little bit"
    r"|(?<!what )(?<!that )(?<!this )(?<!the )(?<!any )(?<!some )(?<!same )(?:kind|sort) of)\b"
)
_NON_ANSWER = re.compile(
    r"\b(?:(?:too|bit|little|still) (?:early|soon) to|premature to|remains to be seen|have to wait and see"
    r"|(?:hard|difficult|tough) (?:for (?:me|us) )?to (?:say|tell|predict|know|forecast|quantify)"
    r"|we (?:really |just )?(?:don't|do not) (?:really )?know"
    r"|(?:not|\w+n't|cannot) (?:really )?(?:(?:going|want|able|prepared|ready) to )?"
    r"(?:comment|disclose|speculate|guide|break (?:that |it )?out|(?:get|go) into (?:\w+ ){0,2}(?:specifics|details?)"
    r"|(?:give|giving|provide|providing) (?:\w+ ){0,2}guidance))\b"
)
_GUIDANCE = "(?:guidance|outlook|forecast)"
_LOOKS_AHEAD = re.compile(rf"\b(?:{_GUIDANCE}|expect(?:s|ing)?|anticipate|project|(?:is|are) expected)\b")
_DIRECTIONS = {
    1: "raising|raised|raise|increasing|increased|increase",
    -1: "lowering|lowered|reducing|reduced|reduce|cutting|cut",
    0: "reaffirm(?:ing|ed)?|affirm(?:ing|ed)?|reiterat(?:e|ing|ed)|maintain(?:ing|ed)?",
}
_REVISIONS = {
    direction: re.compile(
        rf"\b(?:{verbs})(?: and \w+)? (?:(?:both )?the (?:\w+ ){{1,2}}of )?our "
        rf"(?P<subject>(?:[\w'-]+ ){{0,6}}?){_GUIDANCE}\b"
    )
    for direction, verbs in _DIRECTIONS.items()
}
_COSTS = "tax|capex|capital|expenses?|expenditures?|costs?|spending|loss|interest"
_FOR_COSTS = re.compile(rf"(?: ranges?)? (?:for|on) (?:(?!to |by |and |on |due )[\w'-]+ ){{0,4}}(?:{_COSTS})\b")
_OTHER_SUBJECT = re.compile(rf"\b(?:{_COSTS}|rating|in|to|on|by|with|from|than)\b")
"""A higher forecast of costs is no raise, and in "increased our confidence in the outlook" nothing is revised."""
_NOT_NOW = re.compile(r"\b(?:not|no|never|without|if|last (?:quarter|year|call)|previously)\b|n't\b")
_STEP = re.compile(r"\b(?:by|(?<!range )(?<!ranges )(?<!ranging )from) (?:approximately |about )?$")
"""In "up from $1.10 to $1.20" and "by $40 to $60 million", the two amounts need not be the ends of a range."""
_LOOK_BACK_CHARACTERS = 40


def answer_cues(answers: Sequence[str]) -> dict[str, float]:
    """Takes the text of each answer. Gives nothing if they have no words."""
    plain = list(map(_plain, answers))
    if not (words := sum(len(answer.split()) for answer in plain)):
        return {}
    return {
        "hedging_share": sum(len(_HEDGE.findall(answer)) for answer in plain) / words,
        "non_answer_share": mean(float(bool(_NON_ANSWER.search(answer))) for answer in plain),
    }


def guidance_cues(sentences: Sequence[str]) -> dict[str, float | None]:
    """Takes the sentences of the prepared remarks. Gives nothing if there are none."""
    if not sentences:
        return {}
    widths = [width for sentence in sentences for width in range_widths(sentence)]
    directions = [direction for sentence in sentences for direction in revisions(sentence)]
    return {
        "guidance_ranges": len(widths),
        "guidance_width": median(widths) if widths else None,
        "guidance_direction": sum(directions) / len(directions) if directions else None,
    }


def range_widths(sentence: str) -> Iterator[float]:
    """For each range of money that is forecast, its width over its midpoint."""
    if not _LOOKS_AHEAD.search(sentence.lower()):
        return
    for low, high in pairwise(numerals(sentence)):
        link = sentence[low.end : high.start].strip()
        before = _plain(sentence[max(0, low.start - _LOOK_BACK_CHARACTERS) : low.start]) + " "
        is_range = "between" in before.split()[-2:] if link == "and" else link in ("to", "-", "–")
        is_money = low.unit == high.unit and low.kind in ("money", "per_share")
        least, most = low.value or 0, high.value or 0
        # Amounts further apart are a change and its result, as in "up $0.05 to $3.20".
        if is_range and is_money and 0 < least < most < 2 * least and not _STEP.search(before):
            yield (most - least) / ((least + most) / 2)


def revisions(sentence: str) -> Iterator[int]:
    """1 for each statement that guidance is raised, -1 that it is lowered, and 0 that it is kept."""
    plain = _plain(sentence)
    for direction, pattern in _REVISIONS.items():
        for match in pattern.finditer(plain):
            before = plain[max(0, match.start() - _LOOK_BACK_CHARACTERS) : match.start()]
            is_of_other = _OTHER_SUBJECT.search(match["subject"]) or _FOR_COSTS.match(plain, match.end())
            if not (is_of_other or _NOT_NOW.search(before)):
                yield direction


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())
