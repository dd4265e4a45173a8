"""Which topics a report leaves out, from its sentences on each and those of its peers."""

from typing import NamedTuple

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints

LEAST_SENTENCES = 2
"""A topic with fewer is only touched on."""
PASSING_SHARE = 0.25
"""So is one with at most this share of the sentences that it is compared with."""


class Omissions(NamedTuple):
    topics: Ints
    peer_shares: Floats
    peer_sentences: Floats
    scores: Floats


def omissions(own: Ints, peers: Ints, year_shares: Floats, previous: Ints | None) -> Omissions:
    shares, usual = (peers >= LEAST_SENTENCES).mean(0), np.median(peers, 0)
    topics = np.flatnonzero((shares > 0.5) & (own <= PASSING_SHARE * usual))
    return Omissions(topics, shares[topics], usual[topics], shares[topics])
