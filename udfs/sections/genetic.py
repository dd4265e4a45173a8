"""The genetic search of Carroll and Lee, with their parameters.

A chromosome picks one candidate for each Item that has any. Its cost is the product of the candidates' weights,
1 / (worst specificity + 1 - specificity), times the sum of (segment / document - 1 / Items) squared.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from finlake.udfs.sections.candidates import Candidate

POPULATION, MUTATION_RATE, RESTARTS, STALE_GENERATIONS = 1000, 0.2, 10, 5

Genes = NDArray[np.int64]


def genetic_chain(candidates: Sequence[Candidate], length: int) -> list[Candidate]:
    if not candidates:
        return []
    ordered = sorted(candidates, key=lambda each: each.rank)
    _, first, counts = np.unique([each.rank for each in ordered], return_index=True, return_counts=True)
    starts, grades = np.array([each.start for each in ordered]), np.array([each.specificity for each in ordered])
    log_weights = -np.log(np.repeat(np.maximum.reduceat(grades, first), counts) + 1 - grades)
    random = np.random.default_rng(0)

    def log_cost(genes: Genes) -> NDArray[np.float64]:
        shares = np.diff(starts[genes], append=length) / length
        return np.asarray(log_weights[genes].sum(axis=1) + np.log(((shares - 1 / len(first)) ** 2).sum(axis=1) + 1e-12))

    winner, least = first, np.inf
    for _ in range(RESTARTS):
        population = first + random.integers(counts, size=(POPULATION, len(first)))
        best, stale = np.inf, 0
        while stale < STALE_GENERATIONS:
            costs, places = np.unique(log_cost(population), return_index=True)
            best, stale = (costs[0], 0) if costs[0] < best else (best, stale + 1)
            if costs[0] < least:
                winner, least = population[places[0]], costs[0]
            population = _offspring(population[places], first, counts, random)
    # In a 10-Q one line is a candidate for both parts; it can head only one section.
    by_start = {ordered[gene].start: ordered[gene] for gene in sorted(winner, key=lambda gene: ordered[gene].score)}
    return [by_start[start] for start in sorted(by_start)]


def _offspring(ranked: Genes, first: Genes, counts: Genes, random: np.random.Generator) -> Genes:
    chances = np.exp(-np.arange(len(ranked)))
    heads, tails = ranked[random.choice(len(ranked), (2, POPULATION), p=chances / chances.sum())]
    children: Genes = np.where(
        np.arange(len(first)) < random.integers(len(first) + 1, size=(POPULATION, 1)), heads, tails
    )
    mutants = np.flatnonzero(random.random(POPULATION) < MUTATION_RATE)
    genes = random.integers(len(first), size=len(mutants))
    children[mutants, genes] = first[genes] + random.integers(counts[genes])
    return children
