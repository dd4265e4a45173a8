"""Terms as users write them, and finding any number of them in one pass over a text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from ahocorasick_rs import BytesAhoCorasick

from finlake.errors import BadInput
from finlake.udfs.keywords.spelling import PAUSE, tokens_of

Match = tuple[int, int, str]
"""Its start and end in a text's tokens, and the term as it was written."""

_MOST_CHARACTERS = 200
_SAMPLE_CHARACTERS = 50_000
_ANY_ENDING = b"*"


def pattern_of(term: str) -> bytes:
    """The term's tokens with a space between them, and `*` after each that may have any ending."""
    if len(term) > _MOST_CHARACTERS:
        raise BadInput(f"the term {term[:40]!r}... has over {_MOST_CHARACTERS} characters; are commas missing?")
    if sign := re.search(r"[;|?]", term):
        raise BadInput(f"the term {term!r} holds {sign[0]!r}; put commas between terms, and write * for any ending")
    if (word := re.search(r"\s(OR|AND|NOT|NEAR)\s", term)) and not term.isupper():
        raise BadInput(f"the term {term!r} holds {word[1]}, which would be read as a word; put commas between terms")
    *stems, rest = pieces = [tokens_of(each) for each in term.split("*")]
    if not re.search(rb"[a-z0-9\x80-\xff]", b"".join(token for each in pieces for token in each)):
        raise BadInput(f"the term {term!r} has no letter or digit; write a word, or its start and *, as in tariff*")
    if re.search(r"(?<![^\W_])(?<![\u0300-\u036f])\*|\*[^\W_]", term) or not all(stems):
        raise BadInput(f"in the term {term!r}, * must end a word, for which it allows any ending, as in suppl* chain*")
    return b" ".join([*(b" ".join(each) + _ANY_ENDING for each in stems), *rest]).strip(PAUSE + b" ")


class TermFinder:
    """Aho-Corasick finds each term, or for one with a `*` in its midst, one stretch without any.

    Where it finds such a stretch, a regular expression checks the terms that have it. That is slow, so the
    stretch is the one that is rarest in the `sample` of text, which has no other effect.
    """

    def __init__(self, terms: Iterable[str], sample: str = "") -> None:
        written = {pattern_of(term): term for term in sorted(terms, reverse=True)}
        # Of the terms that match at one place, the first in this order counts: most tokens, and then most letters.
        order = sorted(written, key=lambda each: (-each.count(b" "), each.count(_ANY_ENDING) - len(each), each[::-1]))
        self._patterns, self._terms = order, [written[each] for each in order]
        ranks, uses = defaultdict(list), cache(b" ".join([b"", *tokens_of(sample[:_SAMPLE_CHARACTERS])]).count)
        for rank, pattern in enumerate(order):
            ranks[_clue_to(pattern, uses)].append(rank)
        self._automaton = BytesAhoCorasick([stretch for stretch, _ in ranks])
        self._clues = [(before, own) for (_, before), own in ranks.items()]
        self._checks: dict[int, re.Pattern[bytes]] = {}

    def find(self, tokens: bytes) -> list[Match]:
        """From left to right, and without overlaps, so that no token counts twice."""
        found = []
        for number, start, end in self._automaton.find_matches_as_indexes(tokens, overlapping=True):
            before, ranks = self._clues[number]
            if before is None:
                found.append((start + 1, ranks[0], tokens.index(b" ", end - 1)))
                continue
            while before and start:
                before, start = before - 1, tokens.rindex(b" ", 0, start)
            if whole := (self._checks.get(number) or self._new_check(number)).match(tokens, start + 1):
                found.append((start + 1, ranks[(whole.lastindex or 0) - 1], whole.end()))
        matches, reached = [], 0
        for start, rank, end in sorted(found):
            if start > reached:
                matches.append((start, reached := end, self._terms[rank]))
        return matches

    def _new_check(self, number: int) -> re.Pattern[bytes]:
        """An empty group after each choice says which one matched."""
        stretches = (self._patterns[rank].split(_ANY_ENDING) for rank in self._clues[number][1])
        choices = (b"[^ ]*+".join(map(re.escape, each)) + b"(?= )()" for each in stretches)
        return self._checks.setdefault(number, re.compile(b"|".join(choices)))


def _clue_to(pattern: bytes, uses: Callable[[bytes], int]) -> tuple[bytes, int | None]:
    """The stretch to search for, and the number of the term's tokens before it. None if it is the whole term."""
    stretches = (b" " + pattern + b" ").removesuffix(b"* ").split(_ANY_ENDING)
    if len(stretches) == 1:
        return stretches[0], None
    rarest = min(stretches, key=lambda each: (uses(each), -len(each)))
    return rarest, b"".join(stretches[: stretches.index(rarest)]).count(b" ")
