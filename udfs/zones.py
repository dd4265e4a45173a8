"""Time zones as vendors and people name them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from finlake.errors import BadInput

_NAMES = {
    "Europe/Paris": "CET CEST CENTRAL_EUROPEAN",
    "Europe/Helsinki": "EET EEST EASTERN_EUROPEAN",
    "America/New_York": "ET EST EDT EASTERN",
    "America/Chicago": "CT CST CDT CENTRAL",
    "America/Denver": "MT MST MDT MOUNTAIN",
    "America/Los_Angeles": "PT PST PDT PACIFIC",
    "UTC": "UTC GMT Z",
    "Europe/London": "BST",
    "Asia/Hong_Kong": "HKT",
    "Asia/Singapore": "SGT",
    "Asia/Tokyo": "JST",
}
ABBREVIATIONS = {name.replace("_", " "): zone for zone, names in _NAMES.items() for name in names.split()}
"""People write EST all year, so an abbreviation stands for the place and not for an offset."""

_OFFSET = re.compile(r"(?:UTC|GMT)?\s?([+-])(0?\d|1[0-4]):?([0-5]\d)?")


def read_zone(written: str) -> tzinfo:
    name = written.strip()
    if offset := _OFFSET.fullmatch(name.upper()):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span, f"{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}")
    for key in (ABBREVIATIONS.get(name.upper().removesuffix(" TIME"), name), name.title()):  # as for america/new_york
        with suppress(LookupError, ValueError, OSError):
            return ZoneInfo(key)
    raise BadInput(f"{name[:60]!r} is not a time zone; write America/New_York, ET, UTC or -05:00")


def zone_name(zone: tzinfo) -> str:
    offset = zone.utcoffset(None)
    if offset is None:
        return str(zone)
    return datetime(2000, 1, 1, tzinfo=zone).isoformat()[-6:] if offset != timedelta() else "UTC"  # +HH:MM
