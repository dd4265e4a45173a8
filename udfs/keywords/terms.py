"""Terms as users write them, and finding any number of them in one pass over a text."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation

from finlake.errors import BadInput
from finlake.udfs.keywords.spelling import PAUSE, tokens_of

Match = tuple[int, int, str]
"""Its start and end in a text's tokens, and the term as it was written."""

_MOST_CHARACTERS = 200
_MOST_BYTES_FOR_DFA = 400_000
"""A DFA searches about twice as fast, but takes up to 256 bytes for each byte of its patterns."""
_ANY_ENDING = b"*"


def pattern_of(term: str) -> bytes:
    """The term's tokens with a space between them, and `*` after each that may have any ending."""
    if len(term) > _MOST_CHARACTERS:
        raise BadInput(f"the term {term[:40]!r}... has over {_MOST_CHARACTERS} characters; are commas missing?")
    if sign := re.search(r"[;|?]", term):
        raise BadInput(f"the term {term!r} holds {sign[0]}; put commas between terms, and write * for any ending")
    *stems, rest = pieces = [tokens_of(each) for each in term.split("*")]
    if not re.search(rb"[a-z0-9\x80-\xff]", b"".join(token for each in pieces for token in each)):
        raise BadInput(f"the term {term!r} has no letter or digit; write a word, or its start and *, as in tariff*")
    if re.search(r"(?<![^\W_])(?<![\u0300-\u036f])\*|\*[^\W_]", term) or not all(stems):
        raise BadInput(f"in the term {term!r}, * must end a word, for which it allows any ending, as in suppl* chain*")
    return b" ".join([*(b" ".join(each) + _ANY_ENDING for each in stems), *rest]).strip(PAUSE + b" ")


def automaton(patterns: list[bytes]) -> BytesAhoCorasick:
    is_small = sum(map(len, patterns)) <= _MOST_BYTES_FOR_DFA
    return BytesAhoCorasick(patterns, implementation=Implementation.DFA if is_small else None)


class TermFinder:
    """Aho-Corasick finds each term up to its first `*`, and a regular expression checks whatever follows that."""

    def __init__(self, terms: Iterable[str]) -> None:
        written = {pattern_of(term): term for term in sorted(terms, reverse=True)}
        by_start = defaultdict(list)
        # Of the terms that match at one place, the first in this order counts: most tokens, and then most letters.
        order = sorted(written, key=lambda each: (-each.count(b" "), each.count(_ANY_ENDING) - len(each), each[::-1]))
        for rank, pattern in enumerate(order):
            start, star, rest = pattern.partition(_ANY_ENDING)
            by_start[b" " + start + (b"" if star else b" ")].append((rank, rest))
        self._automaton, self._rests = automaton(list(by_start)), list(by_start.values())
        self._terms = [written[each] for each in order]
        self._check = cache(self._compiled)

    def find(self, tokens: bytes) -> list[Match]:
        """From left to right, and without overlaps, so that no token counts twice."""
        found = []
        for number, start, end in self._automaton.find_matches_as_indexes(tokens, overlapping=True):
            if tokens[end - 1] == ord(" "):
                found.append((start + 1, self._rests[number][0][0], end - 1))
            elif rest := self._check(number).match(tokens, end):
                found.append((start + 1, self._rests[number][(rest.lastindex or 0) - 1][0], rest.end()))
        matches, reached = [], 0
        for start, rank, end in sorted(found):
            if start > reached:
                matches.append((start, reached := end, self._terms[rank]))
        return matches

    def _compiled(self, number: int) -> re.Pattern[bytes]:
        """An empty group after each choice says which one matched."""
        rests = (b"[^ ]*+".join(map(re.escape, rest.split(_ANY_ENDING))) for _, rest in self._rests[number])
        return re.compile(b"[^ ]*+(?:%b)" % b"|".join(each + b"(?= )()" for each in rests))
