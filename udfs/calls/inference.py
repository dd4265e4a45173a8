"""Infers speakers' roles and the start of the Q&A from the conversation, where the file does not state them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from finlake.udfs.calls.speakers import is_anonymous, person
from finlake.udfs.calls.transcript import ANALYST, EXECUTIVE, OPERATOR, PREPARED, QA, Turn

_INVITES = re.compile(r"question|Q ?& ?A|Q and A|\bline (?:of|is)|operator instructions|\bcaller\b", re.I)
_ASKS = re.compile(r"\?|\b(?:my|a|two|one|of) questions?\b|\bwondering\b|\bcurious\b", re.I)
_OPERATES = re.compile(r"being recorded|listen.only|\boperator\b|standing by|on mute", re.I)
_INVITATION_CHARACTERS = 400
_MAX_QUESTION_WORDS, _MIN_REMARKS_WORDS = 450, 250


@dataclass(frozen=True)
class _Utterance:
    who: str | None
    """None where the label could be anybody's, such as "Unidentified Speaker"."""
    text: str
    words: int


def roles_and_parts(turns: Sequence[Turn]) -> list[tuple[str | None, str]]:
    said = [_Utterance(_who(turn), text := " ".join(turn.lines), len(text.split())) for turn in turns]
    known: dict[str | None, str] = {
        each.who: turn.role for each, turn in zip(said, turns, strict=True) if each.who and turn.role
    }
    if _is_unnamed_operator(turns, said):
        known[said[0].who] = OPERATOR
    roles = [turn.role or known.get(each.who or "") for each, turn in zip(said, turns, strict=True)]
    stated = next((number for number, turn in enumerate(turns) if turn.part == QA), None)
    start = stated if stated is not None else _qa_start(said, roles)
    parts = [turn.part or (QA if number >= start else PREPARED) for number, turn in enumerate(turns)]
    inferred = _inferred_roles(said, roles, parts)
    return [(role or inferred.get(each.who), part) for each, role, part in zip(said, roles, parts, strict=True)]


def _who(turn: Turn) -> str | None:
    name = turn.speaker
    return person(name) if name and (not is_anonymous(name) or re.search(r"\d", name)) else None


def _is_unnamed_operator(turns: Sequence[Turn], said: list[_Utterance]) -> bool:
    """Speech recognisers only number the speakers. The first is the operator if the turn is short and formulaic."""
    first = turns[0]
    is_numbered = bool(said[0].who and first.speaker and is_anonymous(first.speaker))
    is_brief = said[0].words < 200 and _OPERATES.search(said[0].text) is not None
    return is_numbered and is_brief and not first.role and all(turn.role != OPERATOR for turn in turns)


def _qa_start(said: list[_Utterance], roles: list[str | None]) -> int:
    """Returns the index of the operator's turn that introduces the first analyst, or else of that analyst's turn."""
    seen: set[str | None] = set()
    has_remarks = False
    for number, (each, role) in enumerate(zip(said, roles, strict=True)):
        is_new_voice = role is None and has_remarks and (each.who not in seen or not each.who)
        if role == ANALYST or (is_new_voice and _is_invited(said, roles, number)):
            while number > 1 and roles[number - 1] == OPERATOR:
                number -= 1
            return number
        seen.add(each.who)
        has_remarks = has_remarks or role != OPERATOR
    return len(said)


def _is_invited(said: list[_Utterance], roles: list[str | None], number: int) -> bool:
    turn, is_after_operator = said[number], roles[number - 1] == OPERATOR
    is_invited = _INVITES.search(said[number - 1].text[-_INVITATION_CHARACTERS:]) is not None
    if is_after_operator:
        is_invited = is_invited or _INVITES.search(said[max(number - 2, 0)].text[-_INVITATION_CHARACTERS:]) is not None
    # Even without an invitation, a short turn that ends with a question mark starts the Q&A.
    is_question = turn.text.endswith("?") and turn.words > 5 and turn.words < _MIN_REMARKS_WORDS
    asks = _ASKS.search(turn.text) is not None
    return is_question or (is_invited and turn.words < _MAX_QUESTION_WORDS and (asks or is_after_operator))


def _inferred_roles(said: list[_Utterance], roles: list[str | None], parts: list[str]) -> dict[str | None, str]:
    """Executives give the prepared remarks and answer several callers. Analysts follow the operator, and ask."""
    turns_of: defaultdict[str | None, list[int]] = defaultdict(list)
    for number, each in enumerate(said):
        if each.who and not roles[number]:
            turns_of[each.who].append(number)
    exchange, exchanges = 0, []
    for role in roles:
        exchanges.append(exchange := exchange + (role == OPERATOR))
    inferred: dict[str | None, str] = {}
    for who, numbers in turns_of.items():
        words = Counter[bool]()
        for number in numbers:
            words[_is_asking(said[number])] += said[number].words
        is_put_through = numbers[0] > 0 and roles[numbers[0] - 1] == OPERATOR
        if parts[numbers[0]] == PREPARED:
            if QA in parts or words.total() > _MIN_REMARKS_WORDS:
                inferred[who] = EXECUTIVE
        elif len({exchanges[number] for number in numbers}) > 2 and words[False] > words[True]:
            inferred[who] = EXECUTIVE
        elif words[True] > words[False] or (is_put_through and numbers[0] < len(said) - 3):
            inferred[who] = ANALYST
        elif not words[True] and words[False] > 40 and not is_put_through:
            inferred[who] = EXECUTIVE
    return inferred


def _is_asking(turn: _Utterance) -> bool:
    """An answer may hold a question too, but seldom near its end."""
    return turn.words < _MAX_QUESTION_WORDS and "?" in turn.text[-200:]
