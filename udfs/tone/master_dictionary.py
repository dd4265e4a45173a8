"""Words as Loughran and McDonald's own parser finds them: only those in their master dictionary count."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from finlake.udfs.text.tokens import Tokenizer, Tokens

_MONTH = re.compile("May|MAY")
"""Their parser deletes these letters wherever they stand, even in "Mayor"."""


class MasterDictionary:
    """All the words of the master dictionary, each with the year in which it was added, if that is known.

    They are held as a few long strings, which reach an executor much faster than 86,000 short ones.
    """

    def __init__(self, words: Iterable[tuple[str, int | None]]) -> None:
        by_year = defaultdict(list)
        for word, added in words:
            by_year[added or 0].append(word)
        self._by_year = {year: "\n".join(added) for year, added in by_year.items()}

    def words_in(self, year: int) -> set[str]:
        return {word for added, words in self._by_year.items() if added <= year for word in words.split("\n")}


def _tokens_of(text: str) -> list[str]:
    tokens = re.findall(r"\w+", _MONTH.sub(" ", text).upper())
    return [token.lower() for token in tokens if len(token) > 1 and not token.isdigit()]


_tokens_of_sentences = Tokenizer(_tokens_of)


def known_words(sentences: Sequence[str], dictionary: set[str]) -> Tokens:
    return _tokens_of_sentences(sentences).where(dictionary.__contains__)
