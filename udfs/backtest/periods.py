"""A panel's dates: the last trading day of each day, week or month."""

from typing import Literal

import numpy as np

from finlake.udfs.drift.groups import Ints
from finlake.udfs.volatility.sessions import Sessions

Every = Literal["day", "week", "month"]

TRADING_DAYS: dict[Every, int] = {"day": 1, "week": 5, "month": 21}
"""About how many a period has."""


def period_ends(sessions: Sessions, every: Every) -> Ints:
    """The number of each period's last session. The calendar's last period is left out, as it may be cut short."""
    days = sessions.days.astype(np.int64)
    weeks = (days + 3) // 7  # day 0 was a Thursday
    periods = {"day": days, "week": weeks, "month": sessions.days.astype("datetime64[M]").astype(np.int64)}[every]
    return np.flatnonzero(np.diff(periods))
