"""The market's daily returns, and the size of a security's reaction to a document."""

from collections.abc import Iterable
from datetime import date
from itertools import pairwise

import numpy as np

from finlake.udfs.drift.groups import Ints
from finlake.udfs.volatility.realised import Floats, Returns
from finlake.udfs.volatility.sessions import Sessions


def market_returns(moves: Iterable[tuple[date, date, float]], sessions: Sessions) -> Returns:
    """From each move's first day, last day and size. Only a move from one session to the next is a daily return."""
    days = sessions.days.tolist()
    sizes = {(first, last): size for first, last, size in moves}
    values = np.array([np.nan, *(sizes.get(pair, np.nan) for pair in pairwise(days))])
    return Returns(values, np.zeros(len(values), bool), np.isfinite(values))


def reactions(returns: Returns, event_days: Ints) -> Floats:
    """The larger absolute return of days 0 and 1, as the news may precede the document. NaN if either is missing."""
    return np.asarray(np.abs(returns.windows(event_days, 2)).max(axis=1))
