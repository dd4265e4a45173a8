"""Telling a file that was cut off while it was copied from one that was edited."""

import math
import re
import zlib
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

_SEALED = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-")
"""Formats that cannot be opened without their end."""
_ENVELOPE = re.compile(rb"<(?:SEC|IMS)-(?:DOCUMENT|HEADER)>|<SUBMISSION>", re.I)
_ENVELOPE_END = re.compile(rb"</(?:(?:SEC|IMS)-DOCUMENT|SUBMISSION)>", re.I)
_MARKUP_END = re.compile(rb"</(?:html|Event)>", re.I)
_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{")
_NEAR = 4096
"""The bytes from a file's start or end within which such a tag stands."""
_PROBE, _PROBES = 60, 20
"""The characters of a stretch that is looked for in another text, and the number of such stretches."""
_GARBLED = (0, 100, 300)
"""A cut may garble so many of the last characters, as when half of a speaker's name is taken for speech."""
_SCALES = (0.01, 1e3, 1e6, 1e9, 1e12)
"""What a number loses with its last character, as in 5% or 1.2B."""
_MONTH_DAYS = 35
"""From a month's first day to the open after its last."""
_TIMES = {"available_at", "available_basis", "filed_on", "filing_year"}
MARK = 4
"""The characters of one of a file's marks."""
_EVERY_BYTE, _GROWTH = 512, 1.02


def text_has_end(data: bytes) -> bool:
    """Whether a filing, transcript or PDF shows that it is whole. Plain text never does, and nor do JSON Lines."""
    closing_tag = _ENVELOPE_END if _ENVELOPE.search(data, 0, _NEAR) else _MARKUP_END
    if data.startswith(_SEALED) or closing_tag.search(data, max(0, len(data) - _NEAR)):
        return True
    return bool(_JSON.match(data)) and data.rstrip()[-1:] in b"]}" and not re.search(rb"\}\s*\n\{", data)


def table_has_end(data: bytes) -> bool:
    """Whether a table shows that its last row is whole. A row of JSON that is not cannot be read at all."""
    return data.startswith(_SEALED) or data[-2:].strip(b"\0")[-1:] in (b"\n", b"\r") or bool(_JSON.match(data))


def marks_of(data: bytes) -> str:
    """Checksums of ever longer starts of a file. Those of a cut copy are the start of those of the whole.

    So are those of a file that an edit within its last fiftieth has shortened, which is therefore taken for cut.
    """
    marks, checksum, start, end = [], 0, 0, 1
    while end <= len(data):
        checksum = zlib.crc32(data[start:end], checksum)
        marks.append(f"{checksum:08x}"[:MARK])
        start, end = end, end + 1 if end < _EVERY_BYTE else int(end * _GROWTH)
    return "".join(marks)


def is_start_of_text(part: str, whole: str) -> bool:
    """Whether `part` is what a parser makes of the first bytes of the file that gave `whole`.

    That need not be its very start, since page furniture is found by what repeats in a file.
    """
    part, whole = _letters(part), _letters(whole)
    if len(part) >= len(whole) or whole.startswith(part):
        return len(part) < len(whole)
    if _share_in(part[: -_GARBLED[-1]] or part[:_PROBE], whole) < 0.7:
        return False
    # An edit leaves a text's ending at its end. After a cut, the whole goes on from there.
    for garbled in _GARBLED:
        if (found := whole.rfind(part[: len(part) - garbled][-_PROBE:])) >= 0:
            is_repeated = part.count(whole[found : found + _PROBE]) < whole.count(whole[found : found + _PROBE])
            return is_repeated or len(whole) - found - _PROBE > garbled + _PROBE * bool(garbled)
    return False


def is_edit_of_text(new: str, old: str) -> bool:
    """Whether each has nearly all of the other."""
    new, old = _letters(new), _letters(old)
    return min(_share_in(new, old), _share_in(old, new)) >= 0.9


def is_start_of_row(part: Mapping[str, Any], whole: Mapping[str, Any]) -> bool:
    """Whether a cut in a table's last line makes `part` of `whole`: a close of 2 for 251.3, and no later cells."""
    differing = [name for name, value in part.items() if value != whole.get(name)]
    if not differing:
        return len(part) < len(whole)
    if "available_at" in differing and "available_at" in whole and _TIMES.issuperset(differing):
        return _is_start_of_day(part["available_at"], whole["available_at"])
    if differing == ["adj_close"] and "close" in part:  # it may be worked out from a factor, which cannot be seen here
        return "adj_close" in whole
    short, full = part[differing[0]], whole.get(differing[0])
    if isinstance(short, int | float) and isinstance(full, int | float):
        is_scaled = any(math.isclose(short * scale, full) for scale in _SCALES)
        short, full = _written(short).removesuffix(".0"), _written(full)
        return len(differing) == 1 and (is_scaled or full.startswith(short))
    return len(differing) == 1 and isinstance(short, str) and isinstance(full, str) and full.startswith(short)


def _is_start_of_day(part: str, whole: str) -> bool:
    """A cut makes the 1st of the 15th, or 2020 of a year that is written last."""
    days = (date.fromisoformat(whole[:10]) - date.fromisoformat(part[:10])).days
    return part < whole and (days <= _MONTH_DAYS or part.startswith("2020"))


def _written(number: float) -> str:
    return f"{Decimal(repr(number)):f}"


def _share_in(text: str, other: str) -> float:
    starts = range(0, len(text), max(_PROBE, len(text) // _PROBES))
    return sum(text[start : start + _PROBE] in other for start in starts) / max(1, len(starts))


def _letters(text: str) -> str:
    """A cut inside a character makes the whole file read as another encoding."""
    return re.sub("[^A-Za-z0-9]+", "", text)
