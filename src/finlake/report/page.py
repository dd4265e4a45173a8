"""The page of `finlake report`: its heading and its sections."""

import os
import re

from finlake.errors import UsageError
from finlake.report import coverage, drift, firm_map, non_gaap, risks, volatility
from finlake.report.parts import MISSING, Row, number, short
from finlake.report.reader import Reader
from finlake.report.rendering import rendered, saved
from finlake.runtime.progress import log, printable
from finlake.schemas.volatility import HORIZONS
from finlake.store.pinned import PinnedStore
from finlake.store.state import staleness
from finlake.store.tables import Store

TABLES = (*coverage.TABLES, *non_gaap.TABLES, *drift.TABLES, *firm_map.TABLES, *risks.TABLES, *volatility.TABLES)


def write_report(
    store: Store,
    path: str | os.PathLike[str] = ".",
    company: str | None = None,
    *,
    word: str | None = None,
    variable: str | None = None,
    horizon: int | None = None,
) -> str:
    """Write the report on the lake, or on a company, to a file, folder or URI. Returns the file's path."""
    if horizon not in (None, *HORIZONS):
        raise UsageError(f"the horizon is {horizon}, but must be one of {', '.join(map(str, HORIZONS))} trading days")
    reader = Reader(store, TABLES, company)
    known: dict[str, str | None] = {}
    stale = {table: reason for table in reader.summaries if (reason := staleness(store, table, known))}
    if stale:
        log.warning("the report marks these tables as out of date: %s", ", ".join(table.name for table in stale))
    sections = [
        coverage.section(reader),
        non_gaap.section(reader),
        drift.section(reader, word),
        firm_map.section(reader, variable),
        risks.section(reader),
        volatility.section(reader, horizon),
    ]
    snapshot = short(store.label, 120) if isinstance(store, PinnedStore) else None
    heading = _heading(reader, store.root.name or str(store.root))
    page = rendered(
        has_hindsight=True, sections=sections, summaries=reader.summaries, stale=stale, snapshot=snapshot, **heading
    )
    return saved(page, os.fspath(path), _file_name(company))


def _heading(reader: Reader, lake: str) -> Row:
    own = reader.row(f"""
        SELECT count(*) AS documents, count(DISTINCT firm) FILTER (stated_firm IS NOT NULL) AS companies,
            min(year) AS first, max(year) AS last, max(filed_on) AS latest, any_value(cik) AS cik,
            latest_name(name, company, day, doc_id) AS name,
            arg_max(ticker, (coalesce(day, '0001-01-01'), doc_id)) AS ticker,
            (SELECT count(*) {coverage.rejected(reader)}) AS rejects
        FROM own""")
    span = "–".join(str(year) for year in dict.fromkeys([own["first"], own["last"]]) if year is not None)
    facts = {"Documents": number(own["documents"]), "Companies": number(own["companies"]), "Years": span or MISSING}
    facts |= {"Latest date": short(own["latest"]), "Rejects": number(own["rejects"])}
    if reader.firm is None:
        return {"title": short(lake), "about": ["The whole lake"], "facts": facts}
    del facts["Companies"]
    about = [own["ticker"] and short(own["ticker"]), own["cik"] and f"CIK {own['cik']}", f"From {short(lake)}"]
    return {"title": short(own["name"], 120), "about": list(filter(None, about)), "facts": facts}


def _file_name(company: str | None) -> str:
    if company is None:
        return "finlake-report.html"
    safe = "-".join(re.findall(r"[^\W_]+", printable(company).lower()))[:50].strip("-")
    return f"finlake-report-{safe or 'company'}.html"
