"""The office of the SEC's Division of Corporation Finance that reviews a filer."""

from bisect import bisect_right
from datetime import date

_ENERGY, _FINANCE, _LIFE = "Energy & Transportation", "Finance", "Life Sciences"
_INDUSTRIAL, _MANUFACTURING = "Industrial Applications and Services", "Manufacturing"
_PROPERTY, _TECHNOLOGY, _TRADE = "Real Estate & Construction", "Technology", "Trade & Services"

_FIRST_CODES = {
    _ENERGY: (1000, 2900, 3533, 4000, 4900, 6792, 6795),
    _FINANCE: (6000, 6190),
    _INDUSTRIAL: (100, 2800, 2840, 3080, 3821, 8000, 8731),
    "International Corp Fin": (8880,),
    _LIFE: (2833,),
    _MANUFACTURING: (2000, 3000, 3100, 3600, 3900),
    _PROPERTY: (1500, 6500, 6794, 6796, 9995),
    "Structured Finance": (6189,),
    _TECHNOLOGY: (3500, 3537, 4800, 7370),
    _TRADE: (5000, 7200, 7377, 8100, 8741, 8900),
}
RANGES = sorted((code, office) for office, codes in _FIRST_CODES.items() for code in codes)
"""Pairs of a SIC code and the office that in 2025 reviews all codes from that one up to the next pair's."""
FIRST_STATED = date(2024, 1, 1)
"""EDGAR's headers state the office from about this day on."""


def stated_office(written: str | None) -> str | None:
    """The office in a header, which writes `06 Technology` or `Office of Technology`."""
    return (written or "").lstrip("0123456789 ").removeprefix("Office of ") or None


def office_in_2025(sic: str | None) -> str | None:
    position = bisect_right(RANGES, int(sic), key=lambda entry: entry[0]) if sic else 0
    return RANGES[position - 1][1] if position else None
