"""Bullets and numbers of lists."""

import re
from functools import lru_cache
from typing import NamedTuple

BULLET = re.compile(r"[•●◦▪■□○◆♦◊·∙‣⁃➢➤►▶▸✓✔❑❖−–—\ue000-\uf8ff-]|[o§Ø>*]")
"""Symbol fonts give private characters, or the letters that stand in the same place."""
DOUBTFUL = re.compile("[o§Ø>*]|[ivx]+")
"""These count as list markers only if a tab follows them."""
NOTE_MARK = re.compile(r"\d{1,2}|\(?[*†‡]{1,3}\)?")
_ORDERED = re.compile(
    r"(\(?)(\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})(?:bis|ter)?(\)\.?|\.|°\)?|/|(?<=\d\.\d)|(?<=[ivx]))"
)
_ROMAN = {
    tens + units: 10 * len(tens) + n
    for tens in ("", "x", "xx", "xxx")
    for n, units in enumerate(["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"])
}


class Reading(NamedTuple):
    series: str
    """The first marker of its kind, such as `(a)` or `I.`; for a bullet, the bullet."""
    number: int
    """0 for a bullet."""


@lru_cache(maxsize=8192)
def readings(word: str) -> tuple[Reading, ...]:
    """What a marker may mean: `(i)` is the first of one series and the ninth of another. Empty for other words."""
    if BULLET.fullmatch(word):
        return (Reading(word.replace("–", "-"), 0),)
    match = _ORDERED.fullmatch(word)
    if not match or (match[1] and ")" not in match[3]):
        return ()
    opening, body, closing = match.groups()
    if body[0].isdigit():
        *parents, number = body.split(".")
        series = ".".join([*parents, "1"]) if parents else f"{opening}1{closing}"
        return (Reading(series, int(number)),) if int(number) else ()
    roman, letter = ("I", "A") if body.isupper() else ("i", "a")
    found = [Reading(opening + roman + closing, _ROMAN[body.lower()])] if body.lower() in _ROMAN else []
    if len(body) == 1:
        found.append(Reading(opening + letter + closing, ord(body) - ord(letter) + 1))
    return tuple(sorted(found, key=lambda reading: reading.number))
