"""Turns a search query into patterns, and picks the passage of a text that best shows the matches."""

import re
from dataclasses import dataclass

from finlake.errors import UsageError
from finlake.udfs.tone.lexicon import STEMMER

MAX_TERMS = 32
_ENDINGS = "s es e d ed ing y ies ied ly al ion ions ment ments ation"
_PASSAGE_CHARACTERS = 280


@dataclass(frozen=True)
class Term:
    """A word or a phrase of a query."""

    forms: tuple[tuple[str, ...], ...]
    """For each of its words, the inflections that match."""
    pattern: str
    """For lower-case text, in the syntax that Python and RE2 share."""


def query_terms(query: str) -> list[Term]:
    """A term for each word or "quoted phrase"."""
    written = [
        re.findall(r"[^\W_]+", term) for term in re.findall(r'"[^"]*"|[^\s"]+', re.sub("[“”]", '"', query.lower()))
    ]
    terms = list(dict.fromkeys(_term(words) for words in written if words))
    if not 0 < len(terms) <= MAX_TERMS:
        raise UsageError(f"a search takes from 1 to {MAX_TERMS} words")
    return terms


def best_passage(text: str, patterns: list[str]) -> str:
    """The stretch with the most different terms, and of those the one with the most hits."""
    hits = sorted(
        (match.start(), n) for n, pattern in enumerate(patterns) for match in re.finditer(pattern, text, re.I | re.A)
    )
    best, start = (0, 0), 0
    for index, (position, _) in enumerate(hits):
        near = [term for other, term in hits[index : index + 50] if other < position + _PASSAGE_CHARACTERS * 0.6]
        if (len(set(near)), len(near)) > best:
            best, start = (len(set(near)), len(near)), position
    lead = max(0, start - _PASSAGE_CHARACTERS // 3)
    opening = max(text.rfind(". ", lead, start) + 1, text.rfind("\n", lead, start) + 1)
    first = opening or (lead and max(lead, text.find(" ", lead, start)))
    words = text[first : first + _PASSAGE_CHARACTERS].split()
    is_cut = first + _PASSAGE_CHARACTERS < len(text)
    return "… " * bool(first and not opening) + " ".join(words[:-1] if is_cut else words) + " …" * is_cut


def _term(words: list[str]) -> Term:
    forms = tuple(tuple(_forms(word)) for word in words)
    # RE2's word boundary knows only ASCII letters.
    opening, closing = (r"\b" if character.isascii() else "" for character in (words[0][0], words[-1][-1]))
    return Term(forms, opening + r"[^a-z0-9]{1,3}".join(f"(?:{'|'.join(each)})" for each in forms) + closing)


def _forms(word: str) -> list[str]:
    """The word's usual inflections: those with the same Porter stem."""
    stem = STEMMER.stemWord(word)
    forms = {base + ending for base in (word, stem, stem[:-1], stem + stem[-1]) for ending in ("", *_ENDINGS.split())}
    return (
        sorted(form for form in forms if STEMMER.stemWord(form) == stem) if word.isalpha() and len(word) > 2 else [word]
    )
