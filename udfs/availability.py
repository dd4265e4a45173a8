"""When a document was surely public. Every rule errs on the late side, so that a backtest never looks ahead."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

NEW_YORK = ZoneInfo("America/New_York")
DISSEMINATION_LAG = timedelta(minutes=3)
LONGEST_USUAL_CALL = timedelta(hours=2)
EDGAR_OPENS = time(6)
MARKET_OPENS = time(9, 30)

Availability = tuple[datetime | None, str]
"""`available_at` and `available_basis`."""


def of_filing(filed_on: date | None, accepted_at: datetime | None) -> Availability:
    """`accepted_at` is New York wall-clock time, as in a submission's header."""
    if accepted_at is None or accepted_at.time() == time():  # older headers pad a date with zeros
        return of_date(max(filter(None, [filed_on, accepted_at and accepted_at.date()]), default=None))
    if filed_on and filed_on > accepted_at.date():
        return _utc(filed_on, EDGAR_OPENS), "next_morning"
    return _utc(accepted_at.date(), accepted_at.time()) + DISSEMINATION_LAG, "acceptance"


def of_call(began_at: datetime, words: int) -> Availability:
    """A call is fully public only once it ends. People speak 150 words a minute, so assuming 100 errs late."""
    return began_at + max(LONGEST_USUAL_CALL, timedelta(minutes=words // 100)), "call_end"


def of_date(day: date | None) -> Availability:
    return (_next_open(day), "next_open") if day else (None, "unknown")


def of_year(year: int) -> Availability:
    return _next_open(date(year, 12, 31)), "year_end"


@cache
def _next_open(day: date) -> datetime:
    # Imported here because it takes a second, and most filings state their time.
    import exchange_calendars
    import pandas as pd

    following = pd.Timestamp(day) + exchange_calendars.get_calendar("XNYS").day
    return _utc(following.date(), MARKET_OPENS)


def _utc(day: date, new_york_time: time) -> datetime:
    return datetime.combine(day, new_york_time, NEW_YORK).astimezone(UTC)
