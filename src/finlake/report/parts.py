"""What a section of the page is made of. Every string here is plain text: only the template makes markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from finlake.runtime.progress import printable
from finlake.schemas.table import Table

Row = dict[str, Any]

MISSING = "–"


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    rows: list[Row]
    chart: Any
    """An Altair chart without data. It is drawn from `rows`."""
    height: int = 250


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    columns: Sequence[str]
    """The headings. A leading `#` marks a column of numbers."""
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Quote:
    source: str
    before: str
    marked: str = ""
    after: str = ""


@dataclass(frozen=True)
class Card:
    title: str
    about: str
    quotes: Sequence[Quote]
    colour: str | None = None


@dataclass
class Section:
    title: str
    tables: Sequence[Table]
    lead: str = ""
    gaps: list[str] = field(default_factory=list)
    """Notes on what the section cannot show, and on which command builds it."""
    figures: list[Figure] = field(default_factory=list)
    cards_caption: str = ""
    cards: list[Card] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    models: list[str] = field(default_factory=list)

    def lacking(self, gap: str) -> "Section":
        self.gaps.append(gap)
        return self


def short(text: object, most: int = 60) -> str:
    """Shorten a value to one line of `most` characters, without control characters or bidirectional marks."""
    line = MISSING if text is None else " ".join(printable(str(text)[: 4 * most]).split())
    return line if len(line) <= most and len(str(text)) <= 4 * most else line[: most - 1].rstrip() + "…"


def number(value: float | None, form: str = ",") -> str:
    return MISSING if value is None else format(value, form).replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first(shown: int, total: int, noun: str) -> str:
    """Describe a list that may have been cut, as in "The first 10 of 25 words" or "3 words"."""
    return f"The first {shown:,} of {counted(total, noun)}" if shown < total else counted(total, noun)


def model_of(row: Row) -> str:
    """Describe a row's model from its column `model`, and `model_revision` and `cutoff` if it has them."""
    revision = f" at {row['model_revision'][:10]}" if row.get("model_revision") else ""
    fitted = f", fitted on documents up to {row['cutoff']}" if row.get("cutoff") else ""
    return short(row["model"], 200) + revision + fitted
