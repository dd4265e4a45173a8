"""Reads a user's table of already extracted text as rows of `documents`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from finlake.errors import BadInput
from finlake.schemas.sources import KINDS
from finlake.udfs import availability
from finlake.udfs.document import Document, Rejected, digest
from finlake.udfs.edgar.forms import family_of, item_number
from finlake.udfs.tabular.cells import is_gap, known, plain, read_cik, read_sic, read_ticker, whole_number
from finlake.udfs.tabular.dates import AmbiguousDate, DateOrder, date_order, read_date
from finlake.udfs.tabular.rows import Row, read_rows

VERSION = 1
"""Raise it when a change here gives other rows, so that `ingest` reads unchanged files again."""
DETAILS_VERSION = 2
"""Raised when the text stays and only details change. Files are then read again, and old texts stay comparable."""

_DATE_COLUMNS = ("filing_date", "date_filed", "filed_on", "date")
_PERIOD_COLUMNS = ("period_of_report", "period_end", "report_date", "period")
_SECTION_BREAK = "\n\n"


@dataclass(frozen=True)
class _Entry:
    place: str
    item: str | None
    text: str
    facts: dict[str, Any]
    """What the row says about its document. Rows of one document must agree on these."""
    attributes: dict[str, str]


def read_texts(data: bytes, order: DateOrder | None = None) -> Iterator[Document | Rejected]:
    rows = read_rows(data, needs=["text"])
    # One column dates the whole file. Beside a filing date, `date` may be the period's end, and is an attribute.
    date_column = next((name for name in _DATE_COLUMNS if any(name in row.values for row in rows)), "date")
    order = order or date_order(row.values.get(name) for row in rows for name in (date_column, *_PERIOD_COLUMNS))
    groups: defaultdict[str, list[_Entry]] = defaultdict(list)
    for row in rows:
        try:
            entry = _entry(row, date_column, order)
            groups[_doc_id(entry)].append(entry)
        except BadInput as error:
            yield Rejected(f"{row.place}: {error}", plain(row.values.get("id")))
    for doc_id, entries in groups.items():
        try:
            yield _document(doc_id, entries)
        except BadInput as error:
            yield Rejected(str(error), doc_id)


def _entry(row: Row, date_column: str, order: DateOrder | None) -> _Entry:
    if row.fault:
        raise BadInput(row.fault)
    rest = dict(row.values)
    text = rest.pop("text", None)
    if not isinstance(text, str) or text in ("NA", "nan", "NaN", "NULL"):  # how R, pandas and SQL write a gap
        raise BadInput("`text` is empty" if not known(text) else "`text` is not text")
    facts: dict[str, Any] = {name: plain(rest.pop(name, None)) for name in ("id", "ticker", "company")}
    kind, form, item, cik, sic, year = (
        known(rest.pop(name, None)) for name in ("kind", "form", "item", "cik", "sic", "filing_year")
    )
    dated = rest.pop(date_column, None)
    filed_on, moment = read_date(dated, order) if known(dated) else (None, None)
    filing_year = whole_number("filing_year", year, 1900, 2200)
    if filed_on and filing_year and filing_year > filed_on.year:
        raise BadInput(f"`{date_column}` is {filed_on}, before `filing_year`; if it is the period's end, rename it")
    if kind and kind.lower() not in KINDS:
        raise BadInput(f"the kind {kind!r} is not one of {', '.join(KINDS)}")
    facts |= {
        "kind": kind and kind.lower(),
        # Treating `N/A` as a ticker would merge all firms that lack one. `NA`, however, is a real ticker.
        "ticker": read_ticker(facts["ticker"]) if is_gap(facts["ticker"]) else facts["ticker"].upper(),
        "company": known(facts["company"]),
        "form": form and form.upper(),
        "cik": read_cik(cik),
        "sic": read_sic(sic),
        "period": _period(rest, order) if item or form else None,
        "filed_on": filed_on,
        "moment": moment,
        "filing_year": filed_on.year if filed_on else filing_year,
    }
    attributes = {name: plain(value) or "" for name, value in sorted(rest.items())}
    stated = {name: value for name, value in facts.items() if value is not None}
    return _Entry(row.place, item and item_number(item, form), text, stated, attributes)


def _period(values: dict[str, Any], order: DateOrder | None) -> date | None:
    """Returns the period's end, if a period column holds a date. Such a column may hold anything, such as `Q1`."""
    for name in filter(values.__contains__, _PERIOD_COLUMNS):
        try:
            return read_date(values[name], order)[0]
        except AmbiguousDate:
            raise
        except BadInput:
            continue
    return None


def _doc_id(entry: _Entry) -> str:
    facts = entry.facts
    if "id" in facts:
        return str(facts["id"])
    company = facts.get("cik") or facts.get("ticker") or facts.get("company")
    when = facts.get("filed_on") or facts.get("filing_year")
    label = "_".join(str(part) for part in (company, facts.get("form"), when) if part)
    if entry.item and company and when:
        return label
    # Nothing ties this row to others, so it is a document of its own, named after its content.
    return f"{label or 'text'}-{digest(entry.text, repr(facts), repr(entry.attributes), entry.item or '')[:12]}"


def _as_on_edgar(form: str | None) -> str | None:
    """Jobs know a report by EDGAR's spelling of its form, and people also write `Form 10 K` or `10-K_A`."""
    written = re.fullmatch(r"(?:FORM[ _-]*)?(10|20|40)[ _-]*([KQF](?:405|SB|T)?)([ _/-]*A)?", form or "")
    return f"{written[1]}-{written[2]}{'/A' * bool(written[3])}" if written and not family_of(form) else form


def _document(doc_id: str, entries: list[_Entry]) -> Document:
    facts: dict[str, Any] = {}
    parts: dict[str | None, _Entry] = {}
    for entry in entries:
        for name, value in entry.facts.items():
            if facts.setdefault(name, value) != value:
                raise BadInput(f"{entry.place}: `{name}` is {value}, but {facts[name]} in another row of its document")
        first = parts.setdefault(entry.item, entry)
        if first.text != entry.text or (None in parts and len(parts) > 1):
            raise BadInput(
                f"{entries[0].place if first is entry else first.place} and {entry.place} hold different texts "
                "for one document and item; give each its own `id` or `item`"
            )
    ordered = sorted(parts.values(), key=lambda entry: re.sub(r"\d+", lambda n: n[0].zfill(3), entry.item or ""))
    sections, start = [], 0
    for entry in ordered:
        if entry.item:
            sections.append((entry.item, start, start + len(entry.text)))
        start += len(entry.text) + len(_SECTION_BREAK)
    available_at, basis = _availability(facts.pop("moment", None), facts.get("filed_on"), facts.get("filing_year"))
    facts.pop("id", None)
    return Document(
        doc_id=doc_id,
        parser=f"texts {VERSION}",
        kind=facts.pop("kind", "filing" if sections or "form" in facts else "other"),
        form=_as_on_edgar(facts.pop("form", None)),
        available_at=available_at,
        available_basis=basis,
        attributes=_attributes(ordered) or None,
        text=_SECTION_BREAK.join(entry.text for entry in ordered),
        given_sections=sections or None,
        **facts,
    )


def _attributes(entries: list[_Entry]) -> dict[str, str]:
    """A column whose value differs between a document's sections is kept for each, as `name.item`."""
    result = {}
    for entry in entries:
        for name, value in entry.attributes.items():
            is_shared = all(other.attributes.get(name, value) == value for other in entries)
            result[name if is_shared else f"{name}.{entry.item}"] = value
    return result


def _availability(moment: datetime | None, day: date | None, year: int | None) -> availability.Availability:
    if moment:
        return moment, "timestamp"
    return availability.of_year(year) if year and not day else availability.of_date(day)
