"""Finding chosen words and phrases, in time that does not grow with their number."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from finlake.errors import UsageError
from finlake.udfs.tone.lexicon import STOP_WORDS

OTHER_LETTER = r"[^\PLa-zA-Z]"
"""For RE2, a letter outside ASCII. A prefilter lets these pass, as RE2 and Python pair their cases differently."""

_OTHER_SPACES = r"\t-\r\x85\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}"
"""For RE2, all of Unicode's white space but the plain space."""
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


def word_counts(texts: pa.StringArray) -> pa.Int32Array:
    """For each text, the number of runs of characters other than white space."""
    # Counting spaces is much faster, and is enough for a text that has only single ones between its words.
    is_irregular = pc.match_substring_regex(texts, f"^$|^ | $|  |[{_OTHER_SPACES}]")
    exact = pc.count_substring_regex(texts.filter(is_irregular), f"[^ {_OTHER_SPACES}]+")
    by_spaces = pc.add(pc.count_substring(texts, " "), pa.scalar(1, pa.int32()))
    return pc.replace_with_mask(by_spaces, is_irregular, exact)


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
