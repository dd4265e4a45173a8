"""A row of `documents`, as every reader gives it."""

import hashlib
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from finlake.errors import BadInput

MAX_CHARACTERS = 50_000_000
"""Of one document's text. A long 10-K has about two million."""


@dataclass(frozen=True, kw_only=True)
class Document:
    doc_id: str
    kind: str
    cik: int | None = None
    ticker: str | None = None
    company: str | None = None
    sic: str | None = None
    form: str | None = None
    period: date | None = None
    filed_on: date | None = None
    filing_year: int | None = None
    available_at: datetime | None = None
    available_basis: str = "unknown"
    attributes: dict[str, str] | None = None
    text: str = field(repr=False)
    table_spans: list[tuple[int, int]] | None = None
    given_sections: list[tuple[str, int, int]] | None = None

    def __post_init__(self) -> None:
        if len(self.text) > MAX_CHARACTERS:
            raise BadInput(f"the text has more than {MAX_CHARACTERS:,} characters; split it")

    def row(self) -> dict[str, Any]:
        return {**vars(self), "digest": digest(repr(self), self.text)}


@dataclass(frozen=True)
class Rejected:
    """A part of a file that cannot be used, while the rest can."""

    reason: str
    doc_id: str | None = None


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
