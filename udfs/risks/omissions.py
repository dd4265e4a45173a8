"""Scores the risk topics that a report omits, in two ways. The higher score counts.

- A *gap* is a topic on which the report has far fewer sentences than its peers. Counts are compared by their square
  roots, whose spread hardly depends on their size.
- A *cut* is a passage of the firm's previous report that is gone, on a topic that peers still report.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Ints
from finlake.udfs.risks.lost import lost_passages

LEAST_SENTENCES = 2
"""A report with fewer sentences on a topic does not count as covering it."""
_GAP_PEER_SHARE, _CUT_PEER_SHARE = 0.5, 0.25
_USUAL_SPREAD, _USUAL_WEIGHT, _ADDED_SPREAD = 1.2, 4, 0.7
"""The usual spread of the roots counts as that of four more peers, since a sector may have only three."""
_OLD_GAP_DISCOUNT = 0.6
"""Where the previous report is known, a cut shows what is newly omitted, and so a gap must be wider to be listed."""
_CUT_SENTENCES, _REWRITING_WEIGHT = 0.8, 0.4
"""A cut scores 1 for every so many sentences. It takes more of them in a report that has lost much else."""


class Sentence(NamedTuple):
    topic: int
    text: str


class Omission(NamedTuple):
    topic: int
    score: float
    peer_share: float
    peer_sentences: float
    sentences: int
    previous_sentences: int | None
    cut_sentence: str | None


def omissions(own: Sequence[Sentence], previous: Sequence[Sentence], peers: Mapping[int, Ints]) -> Iterator[Omission]:
    """`previous` is empty if that report is unknown. `peers` has, for a topic, every peer's number of sentences."""
    now, before = (Counter(each.topic for each in report) for report in (own, previous))
    shares = {topic: float((counts >= LEAST_SENTENCES).mean()) for topic, counts in peers.items()}
    fallen = {topic for topic in before - now if shares.get(topic, 0) > _CUT_PEER_SHARE}
    cuts = {topic: (score, text) for score, topic, text in sorted(_cuts(own, previous, fallen))}
    for topic, counts in peers.items():
        usual, (score, text) = float(np.median(counts)), cuts.get(topic, (-np.inf, None))
        if shares[topic] > _GAP_PEER_SHARE and now[topic] <= usual / 2:
            score = max(score, _gap(now[topic], counts) - _OLD_GAP_DISCOUNT * bool(previous))
        if np.isfinite(score):
            earlier = before[topic] if previous else None
            yield Omission(topic, round(score, 6), shares[topic], usual, now[topic], earlier, text)


def _gap(count: int, of_peers: Ints) -> float:
    roots = np.sqrt(np.sort(of_peers))
    variance = (roots.var() * len(roots) + _USUAL_WEIGHT * _USUAL_SPREAD**2) / (len(roots) + _USUAL_WEIGHT)
    return float((roots.mean() - count**0.5) / (variance**0.5 + _ADDED_SPREAD))


def _cuts(own: Sequence[Sentence], previous: Sequence[Sentence], topics: set[int]) -> Iterator[tuple[float, int, str]]:
    """Each lost passage's score, its commonest of these `topics`, and its first sentence."""
    passages = lost_passages([each.text for each in previous], [each.text for each in own]) if topics else []
    total = sum(each.size for each in passages)
    for start, end, size in passages:
        for topic, _ in Counter(each.topic for each in previous[start:end] if each.topic in topics).most_common(1):
            yield size / (_CUT_SENTENCES + _REWRITING_WEIGHT * (total - size) ** 0.5), topic, previous[start].text
