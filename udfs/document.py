"""A row of `documents`, as every reader gives it."""

import hashlib
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple, Self

from finlake.errors import BadInput

MAX_CHARACTERS = 50_000_000
"""Of one document's text. A long 10-K has about two million."""

Span = tuple[int, int]
NamedSpan = tuple[str, int, int]


class Filer(NamedTuple):
    cik: int | None
    company: str | None
    sic: str | None


@dataclass(frozen=True)
class Layout:
    """What a filing's text no longer shows, by offset."""

    parts: list[NamedSpan] = field(default_factory=list)
    """The main document, then each EX-13."""
    tables: list[Span] = field(default_factory=list)
    pages: list[NamedSpan] = field(default_factory=list)
    marks: dict[int, int] = field(default_factory=dict)
    """Flags of `udfs.edgar.blocks`, by the start of their line."""

    def columns(self) -> dict[str, Any]:
        return {
            "parts": self.parts,
            "table_spans": self.tables,
            "pages": self.pages,
            "line_marks": list(self.marks.items()),
        }

    @classmethod
    def of_row(cls, row: dict[str, Any]) -> Self:
        """From the same columns as Spark hands them back. Empty for ready text."""
        parts, tables, pages, marks = (
            [tuple(entry.values()) for entry in row.get(name) or []] for name in cls().columns()
        )
        return cls(parts, tables, pages, dict(marks))


@dataclass(frozen=True, kw_only=True)
class Document:
    doc_id: str
    kind: str
    parent_id: str | None = None
    cik: int | None = None
    ticker: str | None = None
    company: str | None = None
    sic: str | None = None
    office: str | None = None
    filers: list[Filer] | None = None
    form: str | None = None
    file_number: str | None = None
    period: date | None = None
    filed_on: date | None = None
    filing_year: int | None = None
    available_at: datetime | None = None
    available_basis: str = "unknown"
    attributes: dict[str, str] | None = None
    text: str = field(repr=False)
    layout: Layout | None = None
    given_sections: list[NamedSpan] | None = None

    def __post_init__(self) -> None:
        if len(self.text) > MAX_CHARACTERS:
            raise BadInput(f"the text has more than {MAX_CHARACTERS:,} characters; split it")

    def row(self) -> dict[str, Any]:
        return vars(self) | (self.layout.columns() if self.layout else {}) | {"digest": digest(repr(self), self.text)}


@dataclass(frozen=True)
class Rejected:
    """A part of a file that cannot be used, while the rest can."""

    reason: str
    doc_id: str | None = None


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
