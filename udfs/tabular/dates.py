"""Dates as people and programs write them."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import Literal

from dateutil import parser, tz

from finlake.errors import BadInput

DateOrder = Literal["dmy", "mdy"]

_NUMERIC = re.compile(r"(\d{1,2})([-/. ])\s?(\d{1,2})\2\s?(\d{4}|\d{2})(?!\d)")
_ZONES = {name: tz.gettz("America/New_York") for name in ("ET", "EST", "EDT")}


def date_order(column: Iterable[object]) -> DateOrder | None:
    """Whether 01/02/2024 in this column has the day or the month first, if another of its values tells."""
    orders: set[DateOrder] = set()
    for value in column:
        if match := _NUMERIC.match(str(value).strip()):
            if int(match[1]) > 12 and len(match[4]) == 2 and match[2] != ".":
                return None  # 23/02/14 may have the year first
            if int(match[1]) > 12:
                orders.add("dmy")
            elif int(match[3]) > 12:
                orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def read_date(value: object, order: DateOrder | None) -> tuple[date, datetime | None]:
    """The date as written, and the exact moment if the value has both a time and a zone."""
    if isinstance(value, datetime):
        moment = value
    elif isinstance(value, date):
        moment = datetime.combine(value, time())
    else:
        moment = _parse(re.sub(r"^(\d+)\.0$", r"\1", str(value).strip()), order)
    if not 1900 <= moment.year <= 2200:
        raise BadInput(f"the date {str(value)!r} is outside the years 1900 to 2200")
    # Exports pad a plain date with midnight. Taking that for the time of publication would look ahead.
    is_exact = moment.tzinfo is not None and moment.time() != time()
    return moment.date(), moment.astimezone(UTC) if is_exact else None


def _parse(text: str, order: DateOrder | None) -> datetime:
    if re.fullmatch(r"[0-9]{12,13}", text) and int(text) % 86_400_000 == 0:  # how pandas writes a date to JSON
        return datetime.fromtimestamp(int(text) / 1000, UTC)
    if text.isdigit() and len(text) not in (8, 14):
        raise BadInput(f"the date {text!r} is a bare number; write it as YYYY-MM-DD, or put a year in `filing_year`")
    text = re.sub(r"\b(?:GMT|UTC)\s*(?=[+-]\d)|\(.*\)$", "", text)  # dateutil reads GMT-5 as five hours ahead
    numeric = _NUMERIC.match(text)
    if numeric and len(numeric[4]) == 2 and int(numeric[1]) > 12 and numeric[2] != "." and not order:
        raise BadInput(
            f"the date {text!r} could have the day or the year first; pass --date-order dmy, or write YYYY-MM-DD"
        )
    if numeric and not order and int(numeric[1]) != int(numeric[3]) and max(int(numeric[1]), int(numeric[3])) <= 12:
        raise BadInput(f"the date {text!r} could have the day or the month first; pass --date-order dmy or mdy")
    first: datetime
    try:
        with warnings.catch_warnings(action="ignore"):  # an unknown zone's name leaves the time without a zone
            first, second = (
                parser.parse(text, default=datetime(n, n, n), dayfirst=bool(numeric) and order == "dmy", tzinfos=_ZONES)
                for n in (1, 2)
            )
        first.utcoffset()
    except (ValueError, ArithmeticError) as error:
        raise BadInput(f"{text[:60]!r} is not a date; write it as YYYY-MM-DD") from error
    if first != second:
        raise BadInput(f"the date {text!r} lacks a day, month or year; write it as YYYY-MM-DD")
    return first
