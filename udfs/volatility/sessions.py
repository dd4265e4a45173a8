"""The New York Stock Exchange's trading days, and where a document falls among them."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from finlake.udfs.availability import NEW_YORK
from finlake.udfs.drift.groups import Ints

FIRST_YEAR, LAST_YEAR = 1980, 2049
"""The range of years for documents. The calendar extends further on both sides, so that every window fits."""


class Event(NamedTuple):
    timing: str
    event_day: date
    """Day 0: the last session that had opened. Labels begin with the return of the next."""
    trading_day: date
    """The first session that closes after the document."""
    last_close: date


@dataclass(frozen=True)
class Sessions:
    days: NDArray[np.datetime64]
    opens: Ints
    closes: Ints
    """Seconds since 1970."""

    def number(self, days: Any) -> Ints:
        """Returns the index of the last session on or before each day."""
        return np.asarray(np.searchsorted(self.days, days, "right") - 1)

    def close(self, number: int) -> datetime:
        return datetime.fromtimestamp(int(self.closes[number]), UTC)

    def event(self, available_at: datetime, is_date_only: bool) -> Event | None:
        """Places a document among the sessions. One that is available exactly at an open counts as before that open."""
        if not FIRST_YEAR <= available_at.year <= LAST_YEAR:
            return None
        second = available_at.timestamp()
        second = int(second) + (second % 1 > 0)
        opened, closed = self.opens.searchsorted(second) - 1, self.closes.searchsorted(second, "right") - 1
        event_day, following, trading_day, last_close = self.days[[opened, opened + 1, closed + 1, closed]].tolist()
        timings = {event_day: "after_close" if closed == opened else "in_session", following: "before_open"}
        timing = "date_only" if is_date_only else timings.get(available_at.astimezone(NEW_YORK).date(), "closed")
        return Event(timing, event_day, trading_day, last_close)


@cache
def new_york(first_year: int = FIRST_YEAR - 2, last_year: int = LAST_YEAR + 1) -> Sessions:
    """All years take a second to work out, so a query asks only for those that it needs."""
    import exchange_calendars

    calendar = exchange_calendars.get_calendar("XNYS", f"{first_year}", f"{last_year + 1}")
    opens, closes = (each // 10**9 for each in (calendar.opens_nanos, calendar.closes_nanos))
    return Sessions(calendar.sessions.to_numpy().astype("datetime64[D]"), opens, closes)
