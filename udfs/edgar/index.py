"""EDGAR's master indexes: a row for each filer of each filing."""

import re
from datetime import date
from typing import NamedTuple

from finlake.errors import BadInput

_RULE = re.compile(r"^-{20,}\r?\n", re.M)
# A company's name may hold the separator, so the row is read from both ends.
_ROW = re.compile(
    r"([0-9]{1,10})\|(.*)\|([^|]*)\|([0-9]{4}-?[0-9]{2}-?[0-9]{2})\|[^|]*([0-9]{10}-[0-9]{2}-[0-9]{6})\.txt\s*"
)


class IndexRow(NamedTuple):
    accession: str
    cik: int
    company: str
    form: str
    filed_on: date


def read_index(data: bytes) -> list[IndexRow]:
    text = data.decode("latin-1")
    rule = _RULE.search(text)
    if rule is None:
        raise BadInput("it has no dashed rule under its header")
    rows = []
    for line in filter(str.strip, text[rule.end() :].split("\n")):
        row = _ROW.fullmatch(line)
        try:
            if row is None:
                raise ValueError
            rows.append(IndexRow(row[5], int(row[1]), row[2], row[3].strip(), date.fromisoformat(row[4])))
        except ValueError:
            raise BadInput(f"this line is cut short or is not an index row: {line[:120]!r}") from None
    return rows
