"""Which topics the reports of a year leave out, from their numbers of sentences on each.

Counts are compared by their square roots, whose spread hardly depends on their size.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints

LEAST_SENTENCES = 2
"""A topic with fewer is only touched on."""
_YEAR_WEIGHT = 3
"""The year's mean counts as so many more peers, since a sector may have only three."""
_LEAST_SPREAD = 0.3
_FALL_WEIGHT, _OLD_GAP = 3, 0.8
"""A fall since the firm's last report adds to the score, and a gap that was there before takes from it."""


class Omission(NamedTuple):
    report: int
    topic: int
    peer_share: float
    peer_sentences: float
    score: float


def omissions(
    counts: Floats, year: Ints, peers: Mapping[int, Ints], previous: Mapping[int, Floats]
) -> Iterator[Omission]:
    """`counts` has a row a report and a column a topic. `year` and `peers` name rows. Those in `peers` are judged."""
    if not peers:
        return
    roots = np.sqrt(counts)
    overall = _YEAR_WEIGHT * roots[year].mean(0)
    gaps = [(roots[own].sum(0) + overall) / (len(own) + _YEAR_WEIGHT) - roots[report] for report, own in peers.items()]
    spread = np.std(gaps, axis=0) + _LEAST_SPREAD
    for (report, own), gap in zip(peers.items(), gaps, strict=True):
        shares, usual = (counts[own] >= LEAST_SENTENCES).mean(0), np.median(counts[own], 0)
        scores, most = gap / spread, usual
        if report in previous:
            scores = scores + _FALL_WEIGHT * (np.sqrt(previous[report]) - roots[report]) - _OLD_GAP
            most = np.maximum(usual, previous[report])
        is_lacking = (counts[report] < usual) & (counts[report] <= most / 2)
        for topic in np.flatnonzero((shares > 0.5) & is_lacking).tolist():
            yield Omission(report, topic, float(shares[topic]), float(usual[topic]), float(scores[topic]))
