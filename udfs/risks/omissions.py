"""Finds the risk topics that a report omits, by comparing its number of sentences on each topic with its peers'.

Counts are compared by their square roots, whose spread hardly depends on their size.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints

LEAST_SENTENCES = 2
"""A report with fewer sentences on a topic does not count as covering it."""
_YEAR_WEIGHT = 3
"""The mean of all of the year's reports counts as this many extra peers, since a sector may have only three."""
_MIN_SPREAD = 0.3
_FALL_WEIGHT, _OLD_GAP_DISCOUNT = 3, 0.8
"""A drop since the firm's previous report raises the score. An omission that the previous report shared lowers it."""


class Omission(NamedTuple):
    report: int
    topic: int
    peer_share: float
    peer_sentences: float
    score: float


def omissions(
    counts: Floats, year: Ints, peers: Mapping[int, Ints], previous: Mapping[int, Floats]
) -> Iterator[Omission]:
    """`counts` is reports by topics. `year` lists the year's rows, and `peers` the peers of each row to score."""
    if not peers:
        return
    roots = np.sqrt(counts)
    overall = _YEAR_WEIGHT * roots[year].mean(0)
    gaps = [(roots[own].sum(0) + overall) / (len(own) + _YEAR_WEIGHT) - roots[report] for report, own in peers.items()]
    spread = np.std(gaps, axis=0) + _MIN_SPREAD
    for (report, own), gap in zip(peers.items(), gaps, strict=True):
        shares, usual = (counts[own] >= LEAST_SENTENCES).mean(0), np.median(counts[own], 0)
        scores, most = gap / spread, usual
        if report in previous:
            scores = scores + _FALL_WEIGHT * (np.sqrt(previous[report]) - roots[report]) - _OLD_GAP_DISCOUNT
            most = np.maximum(usual, previous[report])
        is_lacking = (counts[report] < usual) & (counts[report] <= most / 2)
        for topic in np.flatnonzero((shares > 0.5) & is_lacking).tolist():
            yield Omission(report, topic, float(shares[topic]), float(usual[topic]), float(scores[topic]))
