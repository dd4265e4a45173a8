"""The year to which a document belongs, and the moment at which a year is complete.

A year closes at the first market open of the next. That is when a text becomes public that is dated 31 December
without a time, or dated only by its year.
"""

from datetime import datetime

from pyspark.sql import Column
from pyspark.sql import functions as F

from finlake.udfs.availability import of_year

YEAR_DAYS = 369
"""From 1 January to the first market open of the next year, when the last of a year's documents become public."""
_CLOSING = """timestamp_seconds(52200L + 86400L * unix_date(make_date({0}, 1,
    CASE WHEN {0} = 2007 THEN 3 ELSE array(2, 2, 2, 2, 4, 3, 3)[weekday(make_date({0}, 1, 1))] END)))"""
"""14:30 UTC on a year's first trading day. In 2007 the exchange stayed shut for a day of mourning."""
_CALENDAR_YEAR = "year(date_from_unix_date(int(floor(unix_seconds(available_at) / 86400D))))"


def closing_of(year: int | None) -> datetime | None:
    return None if year is None else of_year(year)[0]


def closing_time(year: str) -> Column:
    return F.expr(_CLOSING.format(f"({year} + 1)"))


def year_of() -> Column:
    """For a row of `documents`: its `filing_year`, unless it became public after that year closed. NULL if undated."""
    is_in_time = f"filing_year = {_CALENDAR_YEAR} - 1 AND available_at <= {_CLOSING.format(_CALENDAR_YEAR)}"
    return F.expr(f"CASE WHEN {is_in_time} THEN filing_year ELSE {_CALENDAR_YEAR} END").alias("year")


def is_of(year: int | None, column: str = "year") -> Column:
    return F.col(column).eqNullSafe(F.lit(year))


def timestamp(moment: datetime | None) -> Column:
    return F.timestamp_seconds(F.lit(moment and int(moment.timestamp())).cast("long"))
