"""Which document gives each value of a panel. Times are microseconds since 1970, and -1 stands for none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from finlake.udfs.drift.groups import Ints

Flags = NDArray[np.bool_]

DAY = 86_400_000_000
LONGEST_LINK = 455 * DAY
"""A year and a quarter. A ticker that a firm last used longer ago may have passed to another."""
NEVER = 2**62


def latest_with(has_value: Flags, groups: Ints) -> Ints:
    """For each row, the last row up to it that has a value and is of its group. A group's rows stand together."""
    found = np.maximum.accumulate(np.where(has_value, np.arange(len(groups)), -1))
    return np.where((found >= 0) & (groups[found] == groups), found, -1)


def next_times(keys: Ints, times: Ints) -> Ints:
    """For documents in order of time, when the next one with the same key came."""
    order, found = np.argsort(keys, kind="stable"), np.full(len(keys), NEVER)
    is_followed = (keys[order[1:]] == keys[order[:-1]]) & (keys[order[1:]] >= 0)
    found[order[:-1][is_followed]] = times[order[1:][is_followed]]
    return found


def firms_of(ciks: Ints, tickers: Ints, securities: Ints, times: Ints) -> Ints:
    """A number for each document's firm, from numbers for its identifiers. The documents are in order of time.

    Calls often have no CIK. Such a document is of the firm whose present security or ticker it has. A CIK's first
    document continues such a firm. No later document changes an earlier one's firm.
    """
    if (ciks >= 0).all():
        return ciks
    firsts, of_cik, holders = list[int](), dict[int, int](), dict[tuple[bool, int], int]()
    with_cik, present = set[int](), dict[int, tuple[int, int, int]]()

    def holder(ticker: int, security: int, time: int) -> int | None:
        firm = holders.get((True, security), holders.get((False, ticker)))
        if firm is None:
            return None
        its_ticker, its_security, since = present[firm]
        is_same = security == its_security if min(security, its_security) >= 0 else ticker == its_ticker
        return firm if is_same and time - since <= LONGEST_LINK else None

    for row, (cik, ticker, security, time) in enumerate(np.column_stack([ciks, tickers, securities, times]).tolist()):
        if (firm := of_cik.get(cik)) is None:
            firm = holder(ticker, security, time)
            firm = row if firm is None or (cik >= 0 and firm in with_cik) else firm
            if cik >= 0:
                with_cik.add(of_cik.setdefault(cik, firm))
        if max(ticker, security) >= 0:
            present[firm] = ticker, security, time
            holders.update({key: firm for key in ((False, ticker), (True, security)) if key[1] >= 0})
        firsts.append(firm)
    ranks = np.argsort(np.lexsort([securities, tickers, ciks, ciks < 0]))
    return ranks[firsts]


@dataclass(frozen=True)
class Spans:
    """For each document, the panel's dates on which it is its firm's latest: from `firsts` up to, but not, `ends`."""

    firsts: Ints
    ends: Ints

    def rows(self, first: int, end: int) -> tuple[Ints, Ints]:
        """The date and the document of each of the panel's rows in that range of dates, by date and then document."""
        documents = np.flatnonzero((self.firsts < end) & (self.ends > np.maximum(first, self.firsts)))
        starts = np.maximum(self.firsts[documents], first)
        counts = np.minimum(self.ends[documents], end) - starts
        dates = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        order = np.argsort((dates - first).astype(np.uint16), kind="stable")
        return dates[order], np.repeat(documents, counts)[order]
