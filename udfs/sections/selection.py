"""Choosing the headings among the candidates: exactly, or by the greedy baseline of Carroll and Lee."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from finlake.udfs.sections.candidates import Candidate


class Scored(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def rank(self) -> int: ...
    @property
    def score(self) -> float: ...


S = TypeVar("S", bound=Scored)


def best_chain(candidates: Sequence[S]) -> list[S]:
    """The highest-scoring candidates that rise in both position and rank. The earlier wins a tie."""
    best: list[tuple[float, list[S]]] = [(0.0, [])] * (1 + max((each.rank for each in candidates), default=0))
    for candidate in sorted(candidates, key=lambda each: (each.start, -each.rank)):
        total, chain = max([(0.0, []), *best[: candidate.rank]], key=lambda entry: entry[0])
        if candidate.score > 0 and total + candidate.score > best[candidate.rank][0] + 1e-9:
            best[candidate.rank] = (total + candidate.score, [*chain, candidate])
    return max(best, key=lambda entry: entry[0])[1]


def greedy_chain(candidates: Sequence[Candidate]) -> list[Candidate]:
    """From the last Item backwards: the most specific candidate before the one just taken, and of those the latest."""
    chain: list[Candidate] = []
    for rank in sorted({each.rank for each in candidates}, reverse=True):
        choices = [each for each in candidates if each.rank == rank and (not chain or each.start < chain[-1].start)]
        if choices:
            chain.append(min(choices, key=lambda each: (each.specificity, -each.start)))
    return chain[::-1]
