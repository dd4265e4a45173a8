"""Words counted by Loughran and McDonald's categories, with their rule for negation (2011), and readability."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from finlake.schemas.tone import CATEGORIES
from finlake.udfs.text.tokens import Counts, Tokenizer, Tokens
from finlake.udfs.tone.master_dictionary import known_words

NEGATED = "negated_positive"

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_NAME = re.compile(
    r"\bN[Oo](?=\.\s*\d)|\bMay(?=(?:,|\sof)?\s+\d)|(?:(?<=\d\s)|(?<=\b[Ii]n\s)|(?<=\bof\s)|(?<=\blast\s))May\b"
)
"""In "ASU No. 2016-02 is effective in May" there is neither a negation nor a modal verb."""
_NAME_CLUE = r"May|N[Oo]\."
_NEGATIONS = frozenset(["no", "not", "none", "neither", "never", "nobody", "cannot"])
_NEGATION_WINDOW_WORDS = 3
_VOWELS = re.compile(r"[aeiouy]+")
_SILENT = re.compile(
    r"(?:[^aeiouyl]|[aeiouyl]l)e(?:ly|ments?|ful|less)?$|[^aeiouytd]ed$|[^aeiouylcgsxzh]es$|[aeiouy]les$"
)
_SOUNDED_APART = re.compile(r"[^cgstx]io|[^ct]ia|[ct]iat|[^qg]u[ao]|[aeiouy]ing|iu|[^aeiouyl]led$|ism$")


class Categories:
    """Whole words, not stems: the lists name each inflection that belongs.

    With the words of a master `dictionary`, it counts as Loughran and McDonald's parser does: a word that is neither in
    the dictionary nor in a category is not counted at all, and negation is ignored.
    """

    def __init__(self, entries: Iterable[tuple[str, str]], dictionary: set[str] | None = None) -> None:
        self._words: dict[str, set[str]] = defaultdict(set)
        for category, word in entries:
            if (name := re.sub(r"[ -]", "_", category)) in CATEGORIES:
                self._words[name].add(word)
        self._listed = {*self._words, *([NEGATED] if "positive" in self._words else [])}
        self._dictionary = None if dictionary is None else dictionary.union(*self._words.values())

    def __bool__(self) -> bool:
        """Whether any category has words."""
        return bool(self._words)

    @cached_property
    def positive(self) -> frozenset[str]:
        return frozenset(self._words.get("positive", ()))

    @cached_property
    def negative(self) -> frozenset[str]:
        return frozenset(self._words.get("negative", ()))

    def count_sentences(
        self, sentences: Sequence[str], names: Iterable[str] = CATEGORIES, words: Tokens | None = None
    ) -> dict[str, Counts]:
        """For each sentence, its number of `words`, and how many are in each of the named categories.

        A caller that has `words_of_sentences(sentences)` already may pass them, to save splitting them again.
        """
        if self._dictionary is not None:
            words = known_words(sentences, self._dictionary)
        elif words is None:
            words = words_of_sentences(sentences)
        return self.count(words, names) | {"words": words.lengths}

    def count(self, words: Tokens, names: Iterable[str] = CATEGORIES) -> dict[str, Counts]:
        """For each of the named categories, how many words of each sentence are in it."""
        found = {name: words.each(self._words[name].__contains__) for name in names if name in self._words}
        if "positive" in found and self._dictionary is None:
            found[NEGATED] = found["positive"] * _follows_negation(words)
            found["positive"] -= found[NEGATED]
        return {name: words.totals(each) for name, each in found.items()}

    def known(self, counts: Mapping[str, int]) -> dict[str, int]:
        """Returns counts only for the categories that the word list has, so that a missing one is not read as 0."""
        return {name: counts.get(name, 0) for name in self._listed}

    def tone(self, counts: Counter[str], words: int) -> float | None:
        if not words or not {"positive", "negative"} <= self._listed:
            return None
        return (counts["positive"] - counts["negative"] - counts[NEGATED]) / words


def words_of(sentence: str) -> list[str]:
    """Splits into lower-case words; `_NAME` matches keep their case. A hyphen splits words, and 's is dropped."""
    names = {match.start() for match in _NAME.finditer(sentence)} if re.search(_NAME_CLUE, sentence) else ()
    words = _WORD.finditer(sentence.replace("’", "'"))
    return [word[0] if word.start() in names else word[0].lower().removesuffix("'s") for word in words]


words_of_sentences = Tokenizer(words_of, uncut=_NAME_CLUE)


def _follows_negation(words: Tokens) -> Counts:
    """1 for each word with a negation shortly before it, and else 0. A negation does not reach the next sentence."""
    is_negation, places = words.each(lambda word: word in _NEGATIONS or word.endswith("n't")), words.places()
    follows = np.zeros_like(is_negation)
    for distance in range(1, _NEGATION_WINDOW_WORDS + 1):
        follows |= np.roll(is_negation, distance) & (places >= distance)
    return follows


@lru_cache(maxsize=1 << 16)
def syllables(word: str) -> int:
    """Estimated from English spelling."""
    return max(1, len(_VOWELS.findall(word)) - bool(_SILENT.search(word)) + len(_SOUNDED_APART.findall(word)))


def sizes(words: Tokens) -> dict[str, Counts]:
    """What each sentence adds to the counts that `readability` takes."""
    lengths = words.each(syllables)
    return {
        "sentences": np.ones_like(words.lengths),
        "words": words.lengths,
        "syllables": words.totals(lengths),
        "complex_words": words.totals(lengths > 2),
    }


def added_up(counts: Mapping[str, Counts], sentences: Sequence[int]) -> Counter[str]:
    """The totals of the sentences with these numbers."""
    chosen = np.array(sentences, np.int64)
    return Counter({name: int(each[chosen].sum()) for name, each in counts.items()})


def readability(counts: Counter[str]) -> dict[str, float]:
    if not (words := counts["words"]):
        return {}
    length = words / counts["sentences"]
    return {
        "fog": 0.4 * (length + 100 * counts["complex_words"] / words),
        "flesch_kincaid": 0.39 * length + 11.8 * counts["syllables"] / words - 15.59,
    }
