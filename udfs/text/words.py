"""Finding chosen words and phrases, in time that does not grow with their number."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from finlake.errors import UsageError
from finlake.udfs.tone.lexicon import STOP_WORDS

_TOKEN = re.compile(r"\w+|\S")


class WordFinder:
    """Whole words only, in any case: "risk" is found in "Risk-free" and not in "risks"."""

    def __init__(self, words: Collection[str], with_plurals: bool = False) -> None:
        """A plural is found under its singular's name, unless it is among the words itself."""
        self._by_first: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        for word in words:
            if not (tokens := list(map(_folded, _TOKEN.findall(word)))):
                raise UsageError("an empty word cannot be looked for")
            self._by_first[tokens[0]].append((word, tokens))
            if with_plurals and tokens[-1].isalpha() and plural(word) not in words:
                tokens = [*tokens[:-1], plural(tokens[-1])]
                self._by_first[tokens[0]].append((word, tokens))

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        matches = list(_TOKEN.finditer(text))
        written = [_folded(match[0]) for match in matches]
        for number, first in enumerate(written):
            for word, tokens in self._by_first.get(first, ()):
                if written[number : number + len(tokens)] == tokens:
                    yield word, matches[number].start(), matches[number + len(tokens) - 1].end()


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def plural(word: str) -> str:
    """By English rules, without their exceptions."""
    for ending, written in ((r"(?<=s)is$", "es"), (r"(?<=[^aeiou])y$", "ies"), (r"(?:(?<=[sxz])|(?<=[cs]h))$", "es")):
        if re.search(ending, word):
            return re.sub(ending, written, word)
    return word + "s"


def content_words(text: str) -> Iterator[tuple[str, int, int]]:
    """Yields the words of three or more letters with their offsets, except stop words and the "doesn" of "doesn't"."""
    for match in _TOKEN.finditer(text):
        word, (start, end) = match[0].lower(), match.span()
        if len(word) > 2 and word.isalpha() and word not in STOP_WORDS and text[end : end + 2] not in ("'t", "’t"):
            yield word, start, end


def _folded(token: str) -> str:
    return {"’": "'", "‐": "-", "‑": "-"}.get(token) or token.lower()
