"""Days in UTC, by which tables are laid out and work is planned. A day is its number, counted from 1970."""

from collections.abc import Iterable, Iterator, Set
from datetime import UTC, date, datetime, timedelta

UNDATED = -1_000_000
"""Stands for the day of a row that has none. It comes before every real day."""

Days = Set[int]

_FIRST, _LAST = (each.toordinal() - date(1970, 1, 1).toordinal() for each in (date.min, date.max))


def day_of(time: date | datetime | int | None) -> int:
    """A year stands for its first day."""
    if time is None:
        return UNDATED
    time = date(time, 1, 1) if isinstance(time, int) else time
    return ((time.astimezone(UTC).date() if isinstance(time, datetime) else time) - date(1970, 1, 1)).days


def date_of(day: int) -> date | None:
    return None if day == UNDATED else date(1970, 1, 1) + timedelta(days=day)


def runs_of(days: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last day of each unbroken run of real days, in order."""
    runs: list[tuple[int, int]] = []
    for day in sorted(set(days) - {UNDATED}):
        if runs and runs[-1][1] == day - 1:
            runs[-1] = runs[-1][0], day
        else:
            runs.append((day, day))
    return runs


def widened(days: Days, before: int, after: int) -> set[int]:
    """With the days that lie up to so many days before or after one of them."""
    found, reached = set(days), _FIRST
    for first, last in runs_of(days):
        found.update(range(max(first - before, reached), reached := min(last + after, _LAST) + 1))
    return found


def months_of(days: Days) -> Iterator[set[int]]:
    """All days of each month that has one of these, in order. The undated come first, as a month of their own."""
    if UNDATED in days:
        yield {UNDATED}
    for first in sorted({each.replace(day=1) for each in map(date_of, days) if each}):
        start = day_of(first)
        yield {day for day in range(start, min(start + 31, _LAST + 1)) if (date_of(day) or first).month == first.month}


def new_years_among(days: Days) -> set[int]:
    """Those that are a 1 January, and `UNDATED`."""
    return {day for day in days if not (each := date_of(day)) or (each.month, each.day) == (1, 1)}
