"""Which ticker belonged to which company, and when."""

import json
import re
from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import PurePosixPath

from finlake.errors import BadInput
from finlake.udfs.document import Rejected
from finlake.udfs.files import decode
from finlake.udfs.market.table import IDENTIFIERS, Names, Options, Record, UserTable, read_sheets
from finlake.udfs.tabular.cells import known, read_sic, read_ticker
from finlake.udfs.tabular.rows import Row, Sheet, row_of

# An index's "date added" is not here: it says nothing of who had the ticker.
NAMES: Names = {
    **IDENTIFIERS,
    "valid_from": (
        *("valid_from", "start_date", "from", "start", "namedt", "linkdt", "sec_info_start_dt", "link_start_date"),
        *("from_date", "date_from", "sdate", "begin", "begin_date", "begdt", "first_date", "since", "valid_since"),
        *("effective_from", "effective_date", "date"),
    ),
    "valid_to": (
        *("valid_to", "end_date", "to", "end", "nameendt", "nameenddt", "linkenddt", "sec_info_end_dt"),
        *("link_end_date", "to_date", "date_to", "edate", "enddt", "last_date", "thru", "until", "valid_until"),
        *("valid_through", "effective_to"),
    ),
    "company": ("company", "company_name", "name", "security", "comnam", "conm", "title", "entity_name"),
    "sic": ("sic", "sic_code", "siccd", "hsiccd"),
    "sector": ("sector", "gics_sector", "gsector"),
    "industry": ("industry", "gics_sub_industry", "gics_industry", "sub_industry", "gsubind", "sic_description"),
    "exchange": ("exchange", "primexch", "exchcd", "exchg"),
}
_OPEN_END = re.compile(r"\.?E|current|present|active|.*(?:9999|2999).*", re.I)
_SEC_LIST = re.compile(rb'\W*(?:0"\s*:\s*\{|fields"\s*:)')


def read_companies(data: bytes, path: PurePosixPath, options: Options) -> Iterator[Record | Rejected]:
    read = partial(_read_sheet, options)
    return read(Sheet(partial(_sec_rows, data))) if _SEC_LIST.match(data) else read_sheets(data, NAMES, options, read)


def _read_sheet(options: Options, sheet: Sheet) -> Iterator[Record | Rejected]:
    table = UserTable(sheet, NAMES, options, dates=["valid_from", "valid_to"], past=False)
    table.need(list(IDENTIFIERS))
    table.refuse_lookalike("valid_from", "start|beg|first|from")
    table.refuse_lookalike("valid_to", r"(?<!year_)end(?!ar)|last|thru|until|stop|expir|(?:^|_)to(?:_|$)")
    return table.records(partial(_links, table))


def _links(table: UserTable, row: Row) -> Iterator[Record]:
    first, _ = table.moment(row, "valid_from")
    last: date | None = (
        None if _OPEN_END.fullmatch(str(table.cell(row, "valid_to"))) else table.moment(row, "valid_to")[0]
    )
    if first and last and last < first:
        raise BadInput(f"it ends on {last}, before it begins on {first}")
    heading = table.headings.get("ticker", "")
    # One cell may list the tickers of several classes of shares.
    listed = re.findall(r"[^\s,;|\"'\[\]]+", str(row.values.get(heading, ""))) if heading == "tickers" else []
    ids = table.identifiers(row._replace(values=row.values | {heading: None}) if heading == "tickers" else row)
    link = {name: known(table.cell(row, name)) for name in ("company", "sector", "industry", "exchange")}
    link |= {"sic": read_sic(table.cell(row, "sic"))}
    if not listed and not any(ids.values()):
        raise BadInput("it has neither a CIK nor a ticker")
    for ticker in map(read_ticker, listed) if listed else [ids["ticker"]]:
        yield {**ids, **link, "ticker": ticker, "valid_from": first, "valid_to": last}


def _sec_rows(data: bytes) -> Iterator[Row]:
    """company_tickers.json has objects by number, and company_tickers_exchange.json has fields and rows."""
    try:
        whole = json.loads(decode(data))
        is_listed = "fields" in whole
        entries = (
            [dict(zip(whole["fields"], row, strict=True)) for row in whole["data"]] if is_listed else whole.values()
        )
        yield from [row_of(f"entry {number}", entry.items()) for number, entry in enumerate(entries, 1)]
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise BadInput(f"the SEC's list of tickers is damaged or cut short ({error})") from error
