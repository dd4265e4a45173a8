"""Finds financial instruments in English prose: phrases that end in a noun such as `swap`, and their acronyms."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from finlake.udfs.terms.names import is_acronym, short_key, singular
from finlake.udfs.text.words import word_set
from finlake.udfs.tone.lexicon import STOP_WORDS

_HEADS = word_set("bond debenture swap swaption warrant derivative sukuk gilt etf reit ucits repo treasury")
_PLURAL_HEADS = word_set("future option forward note stock equity loan deposit bill")
"""Alone, these are instruments only in the plural: "in the future", "at its option"."""
_GENERAL_HEADS = word_set(
    "security instrument fund share trust scheme receipt obligation contract agreement certificate"
)
"""Instruments only in the plural or in lower case, and after a word of `_INSTRUMENT_MODIFIERS`."""
_INSTRUMENT_MODIFIERS = word_set(
    "backed linked debt equity income convertible preferred preference ordinary common market derivative traded "
    "hedge mutual index investment depositary depository loan mortgage bond repurchase forward future futures option "
    "options swap currency exchange rate coupon yield grade government treasury municipal sovereign end ended "
    "protected indexed structured hybrid subordinated"
)
_FIXED = re.compile(
    r"\b(?:commercial papers?|certificates? of deposits?|contracts? for differences?|bankers?['’]?s?['’]? acceptances?"
    r"|(?:options?|swaps?|futures?) on (?:futures|swaps|indices|currencies))\b",
    re.I,
)
_NOT_MODIFIERS = STOP_WORDS | word_set(
    "may might must shall will can also certain various several many either neither including include includes "
    "included involve involves involving regarding using use uses used utilise utilize buy buys buying sell sells "
    "selling sold purchase purchases purchased purchasing hold holds holding held write writes writing written acquire "
    "acquires acquiring issue issues issued issuing trade trades trading enter enters employ employs receive receives "
    "invest invests investing make makes making means mean comprise comprises comprising constitute constitutes like "
    "relevant particular respective applicable underlying similar related eligible permitted new existing additional "
    "outstanding specific given otherwise one two three e g i s eg ie namely notably whose within without upon via "
    "per among however therefore thus although unless whether generally typically primarily mainly exercise towards "
    "fund funds portfolio portfolios sub company class take taking least well non following different individual said "
    "excluding another accompanying see since net behind regards"
)
_WORD = re.compile(r"[^\W\d_]+|\S")
_MAX_MODIFIERS = 4
_DEFINED = re.compile(r"\(\s*(?:(?:the|an?|or)\s+)?[\"“‘']?(\w{2,8})[\"”’']?\s*\)")
_EXAMPLES = re.compile(r"[\s,(]*(?:such as|including|for example|e\.g\.|especially)(?:,? but not limited to)?[\s,:]*")
_LISTED = re.compile(r"(?:[\s,]|\b(?:and|or)\b|/)+")
_OTHERS = re.compile(r",? (?:and|or) other ")


class Mention(NamedTuple):
    start: int
    end: int
    term: str
    is_acronym: bool = False
    hypernym: str | None = None


def defined_acronyms(sentences: Sequence[str]) -> dict[str, str]:
    """Finds acronyms in brackets after an instrument whose name has their letters in order. The first one counts."""
    found: dict[str, str] = {}
    for text in sentences:
        for bracket in (each for each in _DEFINED.finditer(text) if is_acronym(each[1])):
            before, key = text[: bracket.start()].rstrip()[-120:], short_key(bracket[1])
            spelled = re.compile(r"\b(?=" + r"[\w\s/-]*?".join(key) + r"[\w\s]*$)", re.I)
            starts = [each.start() for each in spelled.finditer(before)]
            whole = before[starts[-1] :] if starts else ""
            if len(whole.split()) <= len(key) + 2 and any(each.end == len(whole) for each in _phrases(whole.lower())):
                found.setdefault(key, _term(whole))
    return found


def mentions(text: str, acronyms: Mapping[str, str]) -> list[Mention]:
    """Finds the instruments in one sentence. Of two mentions that overlap, the one that starts first is kept."""
    tokens = _WORD.finditer(text) if any(map(_has_acronym, text.split())) else ()
    short = (each for each in tokens if is_acronym(each[0]) and short_key(each[0]) in acronyms)
    candidates = [*(Mention(*each.span(), acronyms[short_key(each[0])], True) for each in short), *_phrases(text)]
    found: list[Mention] = []
    for each in sorted(candidates, key=lambda each: (each.start, -each.end)):
        if not found or found[-1].end <= each.start:
            found.append(each)
    return _with_hypernyms(text, found)


def _phrases(text: str) -> Iterator[Mention]:
    yield from (Mention(*each.span(), _term(each[0])) for each in _FIXED.finditer(text))
    if not any(map(_has_head, text.split())):  # as in most sentences
        return
    tokens = [each for each in _WORD.finditer(text) if not _is_hyphen(text, each)]
    words = [each[0].lower() for each in tokens]
    for last, word in enumerate(words):
        if not (head := _head(word)):
            continue
        first = last
        while first and last - first < _MAX_MODIFIERS and _is_modifier(words[first - 1], text[tokens[first - 1].end()]):
            first -= 1
        following = words[last + 1] if last + 1 < len(words) else "."
        is_plural, is_kind = head != word, first < last and words[last - 1] in _INSTRUMENT_MODIFIERS
        is_last = is_plural or not following.isalpha() or following in _NOT_MODIFIERS  # not the "bond" of "bond prices"
        if head in _GENERAL_HEADS:
            is_last &= is_kind and (is_plural or (tokens[last][0].islower() and head != "share"))
        elif head in _PLURAL_HEADS:
            is_last &= is_plural or is_kind or words[last - 1 : last] in (["call"], ["put"])
        if is_last:
            start, end = tokens[first].start(), tokens[last].end()
            yield Mention(start, end, _term(text[start:end]))


@lru_cache(maxsize=1 << 16)
def _head(word: str) -> str | None:
    """The singular of a word in lower case, if it can end the name of an instrument."""
    head = singular(word)
    return head if head in _HEADS or head in _PLURAL_HEADS or head in _GENERAL_HEADS else None


@lru_cache(maxsize=1 << 16)
def _has_head(piece: str) -> bool:
    return any(_head(word.lower()) for word in _WORD.findall(piece))


@lru_cache(maxsize=1 << 16)
def _has_acronym(piece: str) -> bool:
    return any(map(is_acronym, _WORD.findall(piece)))


def _is_hyphen(text: str, token: re.Match[str]) -> bool:
    return token[0] in "-‐‑" and text[token.start() - 1 : token.start()].isalpha()


def _is_modifier(word: str, after: str) -> bool:
    return word.isalpha() and (after in "-‐‑" or (len(word) > 1 and word not in _NOT_MODIFIERS)) and word != "sub"


def _term(written: str) -> str:
    words = re.findall(r"[^\W_]+(?:['’]\w*)?", written.lower())
    heads = {n - 1 for n, word in enumerate([*words, "of"]) if word in ("of", "on", "for") and "on" not in words[:n]}
    return " ".join(singular(word) if n in heads else word for n, word in enumerate(words))


def _with_hypernyms(text: str, found: list[Mention]) -> list[Mention]:
    """By two of Hearst's (1992) patterns: "X such as A, B and C", and "A and other X"."""
    hypernym = None
    for number in range(1, len(found)):
        before, each = found[number - 1], found[number]
        between = text[before.end : each.start]
        if _OTHERS.fullmatch(between):
            found[number - 1] = before._replace(hypernym=each.term)
        hypernym = before.term if _EXAMPLES.fullmatch(between) else hypernym if _LISTED.fullmatch(between) else None
        found[number] = each._replace(hypernym=hypernym)
    return found
