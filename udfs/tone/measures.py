"""Mentions of non-GAAP measures."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from finlake.errors import BadInput
from finlake.udfs.text.words import OTHER_LETTER

Phrases = dict[str, list[str]]
"""The phrases that name each measure."""

_BETWEEN_WORDS = r"[\s,.\-‐‑–—]+(?:(?:and|&)\s+)?"
_PREFIX = r"(?:(?:adjusted|revised)[\s-]+)?"


@dataclass(frozen=True)
class Mention:
    measure: str
    start: int
    end: int


class Measures:
    """Finds the phrases of `non_gaap_measures.toml`, by the rules at the head of that file."""

    def __init__(self, phrases: Phrases) -> None:
        pairs = sorted(
            ((phrase, name) for name in phrases for phrase in phrases[name]),
            key=lambda p: (-len(_words(p[0])), -len(p[0])),
        )
        self._names = [name for _, name in pairs]
        # Trying the few first words before the many phrases saves most of the time.
        first_words = "|".join(sorted({_pattern(phrase, words=1) for phrase, _ in pairs}))
        phrase = "|".join(f"({_pattern(phrase)})" for phrase, _ in pairs)
        self._any = re.compile(rf"(?<!\w){_PREFIX}(?={first_words})(?:{phrase})(?![^\W\d])", re.I)
        self._clues = {max(_words(phrase.lower()), key=len).removesuffix("s") for phrase, _ in pairs}
        self.prefilter = "|".join([*(f"(?i:{re.escape(clue)})" for clue in sorted(self._clues)), OTHER_LETTER])
        """A pattern for RE2 that matches every sentence with a mention, and rules out most others."""

    def find(self, sentence: str) -> Iterator[Mention]:
        lowered = sentence.lower()
        if any(clue in lowered for clue in self._clues):
            for match in self._any.finditer(sentence):
                assert match.lastindex
                yield Mention(self._names[match.lastindex - 1], *match.span())


def read_phrases(texts: Iterable[str]) -> Phrases:
    """The measures of several TOML files together. A phrase belongs to the last measure that lists it."""
    owners = {}
    for text in texts:
        try:
            measures = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise BadInput(f'{error}; each line must read as: name = ["a phrase", "another"]') from error
        for name, value in measures.items():
            for phrase in value if isinstance(value, list) else [value]:
                if not isinstance(phrase, str) or not _words(phrase):
                    raise BadInput(f'`{name}` must be a list of phrases, as in: {name} = ["a phrase", "another"]')
                owners[phrase.strip() if phrase.isupper() else phrase.strip().lower()] = name
    return {
        name: sorted(phrase for phrase in owners if owners[phrase] == name) for name in sorted(set(owners.values()))
    }


def _words(phrase: str) -> list[str]:
    return [word for word in re.split(r"[\s,.\-‐‑–—]+", phrase) if word.lower() not in ("", "and", "&")]


def _pattern(phrase: str, words: int | None = None) -> str:
    """The pattern of a phrase, or of so many of its first words."""
    wanted = _words(phrase)[:words]
    if phrase.isupper():
        return f"(?-i:{_BETWEEN_WORDS.join(map(re.escape, wanted))})"
    return _BETWEEN_WORDS.join(map(_either_number, wanted))


def _either_number(word: str) -> str:
    singular = word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
    return re.escape(singular).replace("'", "['’]") + "(?:e?s)?"
