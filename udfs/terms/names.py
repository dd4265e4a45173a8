"""When two spellings are one term, and when a term holds the name of a class."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from finlake.udfs.drift.groups import Floats

_WORD = re.compile(r"[^\W_]+")
_ACRONYM = re.compile(r"\b[A-Z][a-z]?[A-Z]\w{0,6}\b")
_AFTER_HEAD = frozenset(["on", "of", "for", "with", "in", "over"])
_IRREGULAR = {"indices": "index", "indexes": "index", "series": "series", "ucits": "ucits"}


def singular(word: str) -> str:
    if word in _IRREGULAR or len(word) < 4 or word.endswith(("ss", "us", "sis")):
        return _IRREGULAR.get(word, word)
    return re.sub(r"(?<=ss)es$|(?<=[cs]h)es$|s$", "", re.sub("ies$", "y", word))


def words_in(text: str) -> list[str]:
    return [singular(word) for word in _WORD.findall(text.lower())]


def key_of(term: str) -> str:
    """The same for `Closed-End Funds` and `closed end fund`."""
    return " ".join(words_in(term))


def is_acronym(word: str) -> bool:
    return _ACRONYM.fullmatch(word) is not None


def short_key(acronym: str) -> str:
    """`CDS` keeps its S, and `CDOs` does not."""
    return acronym.removesuffix("s").upper()


def expanded(term: str, acronyms: Mapping[str, str]) -> str:
    """In lower case, with each known acronym written out."""
    whole = acronyms.get(term.upper()) if term.islower() else None
    return (whole or _ACRONYM.sub(lambda each: acronyms.get(short_key(each[0]), each[0]), term)).lower()


def head_phrase(words: list[str]) -> list[str]:
    """What stands before a preposition: an `option on futures` is an option."""
    return words[: next((n for n, word in enumerate(words) if n and word in _AFTER_HEAD), len(words))]


def inclusions(terms: Sequence[str], labels: Sequence[str]) -> Floats:
    """For each term and label: whether the term contains the label, and whether as its head. Initials match too."""
    found, names = np.zeros((len(terms), len(labels), 2)), [f" {key_of(label)} " for label in labels]
    for row, term in enumerate(terms):
        words = words_in(term)
        whole, head, initials = (" ".join(words), " ".join(head_phrase(words)), "".join(word[0] for word in words))
        for column, (label, name) in enumerate(zip(labels, names, strict=True)):
            is_spelled_out = is_acronym(label) and short_key(label) == initials.upper()
            found[row, column] = name in f" {whole} " or is_spelled_out, f" {head} ".endswith(name) or is_spelled_out
    return found
