"""Words counted by Loughran and McDonald's categories, with their rule for negation (2011), and readability."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from finlake.schemas.tone import CATEGORIES

NEGATED = "negated_positive"

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_NAME = re.compile(
    r"\bN[Oo](?=\.\s*\d)|\bMay(?=(?:,|\sof)?\s+\d)|(?:(?<=\d\s)|(?<=\b[Ii]n\s)|(?<=\bof\s)|(?<=\blast\s))May\b"
)
"""In "ASU No. 2016-02 is effective in May" there is neither a negation nor a modal verb."""
_NEGATIONS = frozenset(["no", "not", "none", "neither", "never", "nobody", "cannot"])
_NEGATION_WINDOW_WORDS = 3
_VOWELS = re.compile(r"[aeiouy]+")
_SILENT = re.compile(
    r"(?:[^aeiouyl]|[aeiouyl]l)e(?:ly|ments?|ful|less)?$|[^aeiouytd]ed$|[^aeiouylcgsxzh]es$|[aeiouy]les$"
)
_SOUNDED_APART = re.compile(r"[^cgstx]io|[^ct]ia|[ct]iat|[^qg]u[ao]|[aeiouy]ing|iu|[^aeiouyl]led$|ism$")


class Categories:
    """Whole words, not stems: the lists name each inflection that belongs."""

    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        self._of_word: dict[str, set[str]] = defaultdict(set)
        for category, word in entries:
            if (name := re.sub(r"[ -]", "_", category)) in CATEGORIES:
                self._of_word[word].add(name)
        self._listed = set().union(*self._of_word.values())
        self._listed |= {NEGATED} if "positive" in self._listed else set()

    def count(self, words: list[str]) -> Counter[str]:
        """The categories of one sentence's words. A negation does not reach into the next sentence."""
        counts = Counter[str]()
        for place, word in enumerate(words):
            for category in self._of_word.get(word, ()):
                before = words[max(0, place - _NEGATION_WINDOW_WORDS) : place] if category == "positive" else ()
                counts[NEGATED if any(each in _NEGATIONS or each.endswith("n't") for each in before) else category] += 1
        return counts

    def known(self, counts: Mapping[str, int]) -> dict[str, int]:
        """Returns counts only for the categories that the word list has, so that a missing one is not read as 0."""
        return {name: counts.get(name, 0) for name in self._listed}

    def tone(self, counts: Counter[str], words: int) -> float | None:
        if not words or not {"positive", "negative"} <= self._listed:
            return None
        return (counts["positive"] - counts["negative"] - counts[NEGATED]) / words


def words_of(sentence: str) -> list[str]:
    """Splits into lower-case words; `_NAME` matches keep their case. A hyphen splits words, and 's is dropped."""
    names = {match.start() for match in _NAME.finditer(sentence)} if re.search("May|N[Oo]\\.", sentence) else ()
    words = _WORD.finditer(sentence.replace("’", "'"))
    return [word[0] if word.start() in names else word[0].lower().removesuffix("'s") for word in words]


@lru_cache(maxsize=1 << 16)
def syllables(word: str) -> int:
    """Estimated from English spelling."""
    return max(1, len(_VOWELS.findall(word)) - bool(_SILENT.search(word)) + len(_SOUNDED_APART.findall(word)))


def sizes(words: list[str]) -> Counter[str]:
    """What one sentence adds to the counts that `readability` takes."""
    lengths = list(map(syllables, words))
    return Counter(sentences=1, words=len(words), syllables=sum(lengths), complex_words=sum(n > 2 for n in lengths))


def readability(counts: Counter[str]) -> dict[str, float]:
    if not (words := counts["words"]):
        return {}
    length = words / counts["sentences"]
    return {
        "fog": 0.4 * (length + 100 * counts["complex_words"] / words),
        "flesch_kincaid": 0.39 * length + 11.8 * counts["syllables"] / words - 15.59,
    }
