"""Mentions of non-GAAP measures."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise

from finlake.errors import BadInput
from finlake.udfs.text.words import OTHER_LETTER
from finlake.udfs.tone.regulation_g import CLUES, worded_mentions

Phrases = dict[str, list[str]]
"""The phrases that name each measure."""

PAPER_LIST = files("finlake.conf").joinpath("non_gaap_measures.toml").read_text("utf-8")
REGULATION_G_LIST = files("finlake.conf").joinpath("regulation_g_measures.toml").read_text("utf-8")

_ALSO_GAAP = ("reconciliation", "unbilled", "revised")
"""The paper's phrases that begin so are mostly used of GAAP figures: tax rates, receivables and new guidance."""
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
        self.prefilter = f"(?i:{'|'.join(sorted({_clue(phrase) for phrase, _ in pairs}))})|{OTHER_LETTER}"
        """A pattern for RE2 that matches every sentence with a mention, and rules out most others."""

    def find(self, sentence: str) -> Iterator[Mention]:
        lowered = sentence.lower()
        if any(clue in lowered for clue in self._clues):
            for match in self._any.finditer(sentence):
                assert match.lastindex
                yield Mention(self._names[match.lastindex - 1], *match.span())


class RegulationG(Measures):
    """Also finds the wording that makes a figure non-GAAP. A listed phrase wins over wording that overlaps it."""

    def __init__(self, phrases: Phrases) -> None:
        super().__init__(phrases)
        self.prefilter += f"|(?i:{'|'.join(CLUES)})"

    def find(self, sentence: str) -> Iterator[Mention]:
        found, taken = [], bytearray(len(sentence))
        for mention in (*super().find(sentence), *(Mention(*each) for each in worded_mentions(sentence))):
            if not any(taken[mention.start : mention.end]):
                taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
                found.append(mention)
        yield from sorted(found, key=lambda mention: mention.start)


def chosen_measures(choice: str, own_list: str = "") -> Measures:
    """The finder for a value of the setting `non_gaap.measures`, with the phrases of a user's TOML text added."""
    paper = read_phrases([PAPER_LIST])
    if choice == "paper":
        return Measures(read_phrases([own_list], paper))
    kept = {name: [each for each in phrases if not each.startswith(_ALSO_GAAP)] for name, phrases in paper.items()}
    return RegulationG(read_phrases([REGULATION_G_LIST, own_list], kept))


def read_phrases(texts: Iterable[str], earlier: Phrases | None = None) -> Phrases:
    """The measures of several TOML files together. A phrase belongs to the last measure that lists it."""
    owners = {phrase: name for name, phrases in (earlier or {}).items() for phrase in phrases}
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


def _clue(phrase: str) -> str:
    """For RE2, the phrase's longest two neighbouring words. One alone, such as "debt", would rule out too little."""
    stems = [re.escape(word.removesuffix("s") or word).replace("'", ".") for word in _words(phrase.lower())]
    if len(stems) == 1:
        return rf"\b{stems[0]}" if re.match("[a-z]", stems[0]) else stems[0]
    return r"[es]*\W+(?:and\W+)?".join(max(pairwise(stems), key=lambda pair: len("".join(pair))))


def _pattern(phrase: str, words: int | None = None) -> str:
    """The pattern of a phrase, or of so many of its first words."""
    wanted = _words(phrase)[:words]
    if phrase.isupper():
        return f"(?-i:{_BETWEEN_WORDS.join(map(re.escape, wanted))})"
    return _BETWEEN_WORDS.join(map(_either_number, wanted))


def _either_number(word: str) -> str:
    singular = word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
    return re.escape(singular).replace("'", "['’]") + "(?:e?s)?"
