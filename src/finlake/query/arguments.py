"""Lists and dates as users type them, for the command line and for `Lake`."""

import re
from calendar import monthrange
from collections.abc import Iterable
from datetime import date

from finlake.errors import BadInput, UsageError


def commas(values: Iterable[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]


def day(written: str | None, is_end: bool = False) -> date | None:
    """Parse a date. A bare year or month means its first day, or with `is_end` its last day."""
    from finlake.udfs.tabular.dates import read_date

    if written and re.fullmatch("(19|20)[0-9]{2}", written):
        return date(int(written), 12, 31) if is_end else date(int(written), 1, 1)
    if month := re.fullmatch("((?:19|20)[0-9]{2})-(0[1-9]|1[0-2])", written or ""):
        year, number = map(int, month.groups())
        return date(year, number, monthrange(year, number)[1] if is_end else 1)
    try:
        return read_date(written, None)[0] if written else None
    except BadInput:
        raise UsageError(f"{written!r} is not a clear date; write it as YYYY-MM-DD, or give a year") from None
