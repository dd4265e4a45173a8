"""Which document gives each value of a panel. Times are microseconds since 1970, and -1 stands for none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from finlake.udfs.drift.groups import Ints

Flags = NDArray[np.bool_]

DAY = 86_400_000_000
_LONGEST_LINK = 455 * DAY
"""A year and a quarter. A ticker that a CIK last used longer ago may have passed to another firm."""


def latest_with(has_value: Flags, groups: Ints) -> Ints:
    """For each row, the last row up to it that has a value and is of its group. A group's rows stand together."""
    found = np.maximum.accumulate(np.where(has_value, np.arange(len(groups)), -1))
    return np.where((found >= 0) & (groups[found] == groups), found, -1)


def firms_of(ciks: Ints, listings: Ints, times: Ints) -> Ints:
    """A number for each document's firm, from numbers for its CIK and its ticker. The documents are in order of time.

    Calls often have only a ticker. Such a document is of the firm that last filed under it, or else that next does.
    """
    order = np.argsort(listings, kind="stable")
    firms = ciks.copy()
    for rows in (order, order[::-1]):
        found = latest_with((ciks[rows] >= 0) & (listings[rows] >= 0), listings[rows])
        is_linked = (firms[rows] < 0) & (found >= 0) & (np.abs(times[rows] - times[rows[found]]) <= _LONGEST_LINK)
        firms[rows[is_linked]] = ciks[rows[found[is_linked]]]
    return np.where(firms < 0, ciks.max(initial=0) + 1 + listings, firms)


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


def spans_of(times: Ints, turns: Ints, keys: list[Ints], closes: Ints, max_age: int) -> Spans:
    """A document holds from the first close after it, until it is too old or a later one shares one of its keys.

    The keys are the firm, the ticker and the security, so none of these has two rows on one date. `turns` puts the
    documents in order of time. One that appears at the very close is too late to trade on, and waits for the next.
    """
    firsts, ends = closes.searchsorted(times, "right"), closes.searchsorted(times + max_age, "right")
    for key in keys:
        order = np.argsort(key * (turns.max(initial=0) + 1) + turns)
        is_followed = (key[order[1:]] == key[order[:-1]]) & (key[order[1:]] >= 0)
        earlier, later = order[:-1][is_followed], order[1:][is_followed]
        ends[earlier] = np.minimum(ends[earlier], firsts[later])
    return Spans(firsts, ends)
