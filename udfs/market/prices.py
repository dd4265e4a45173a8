"""Daily prices from Yahoo, CRSP, Compustat and their like."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from finlake.errors import BadInput
from finlake.udfs.document import Rejected
from finlake.udfs.files import decode
from finlake.udfs.market.table import IDENTIFIERS, Names, Options, Record, UserTable, read_sheets, squashed
from finlake.udfs.tabular.cells import known
from finlake.udfs.tabular.rows import Row, Sheet, numbered_columns, row_of

NAMES: Names = {
    "date": ("date", "datadate", "dlycaldt", "trade_date", "trading_date", "day", "datetime", "timestamp"),
    "close": (
        *("close", "prc", "dlyprc", "dlyclose", "prccd", "close/last", "close_price", "closing_price", "px_last"),
        *("last", "price"),
    ),
    **IDENTIFIERS,
    "adj_close": ("adj_close", "adjclose", "adjusted_close", "close_adj", "closeadj", "adjusted", "adj_price"),
    "open": ("open", "openprc", "dlyopen", "prcod", "px_open"),
    "high": ("high", "askhi", "dlyhigh", "prchd", "px_high"),
    "low": ("low", "bidlo", "dlylow", "prcld", "px_low"),
    "volume": ("volume", "vol", "dlyvol", "cshtrd", "px_volume"),
    "daily_return": ("daily_return", "ret", "dlyret"),
    # Cumulative. A column called "split factor" holds one day's split.
    "price_factor": ("price_factor", "cfacpr", "dlycumfacpr", "ajexdi"),
    "return_factor": ("return_factor", "trfd"),
    "issue": ("iid",),
}
_PRICES = ("open", "high", "low", "close", "adj_close")
_CRSP = ("prc", "dlyprc", "openprc", "askhi", "bidlo")
"""In these columns a minus marks a quote on a day without trades, and 0 a missing price."""
_CRSP_GAPS = ("A", "B", "C", "D", "E", "S", "T", "P")
_CRSP_CODES = (-44, -55, -66, -77, -88, -99)
_TWO_HEADER_ROWS = re.compile(r'"?(?:Price|Ticker)"?([,;\t]).*\s+"?(?:Ticker|Price)"?\1', re.I)
_FILE_NAME = re.compile(
    r"(?!(?:PRICE|CRSP|WRDS|DATA|DAILY|STOCK|YAHOO|TEST|EOD|OHLCV?|DSF|US|NYSE|INDEX|CLOSE)(?![A-Z]))"
    r"(?P<ticker>\^?[A-Z]{1,5}(?:[.-][A-Z]{1,2})?)(?:[ _-](?:data|daily|prices|history|\d{4}).*| ?\(\d+\))?"
)


def read_prices(data: bytes, path: PurePosixPath, options: Options) -> Iterator[Record | Rejected]:
    stacked = _TWO_HEADER_ROWS.match(decode(data[:100_000]))
    if stacked:
        return _read_sheet(path, options, Sheet(partial(_unstacked, data, stacked[1]), stacked[1]))
    return read_sheets(data, NAMES, options, partial(_read_sheet, path, options))


def _read_sheet(path: PurePosixPath, options: Options, sheet: Sheet) -> Iterator[Record | Rejected]:
    table = UserTable(sheet, NAMES, options, dates=["date"], past=True)
    table.need(["date"])
    table.need(["close", "adj_close", "daily_return"])
    named = None if table.has(*IDENTIFIERS) else _FILE_NAME.fullmatch(sheet.name or path.stem)  # as in AAPL.csv
    if not named:
        table.need(list(IDENTIFIERS), ", or give --ticker")
    return table.records(partial(_price, table, options, named["ticker"] if named else None))


def _price(table: UserTable, options: Options, named: str | None, row: Row) -> Iterator[Record]:
    values = {name: _number(table, row, name) for name in (*_PRICES, "volume", "daily_return")}
    ids, (day, _) = table.identifiers(row), table.moment(row, "date")
    ids["ticker"] = ids["ticker"] or named
    if not day or day > options.today:
        raise BadInput(f"the date {day} is in the future" if day else "it has no date")
    if values["close"] and not values["adj_close"] and (split := _number(table, row, "price_factor")):
        values["adj_close"] = values["close"] / split * (_number(table, row, "return_factor") or 1)
    if any(value is not None for value in values.values()):  # vendors pad holidays with empty rows
        yield {"security_id": _security(ids, known(table.cell(row, "issue"))), "date": day, **ids, **values}


def _number(table: UserTable, row: Row, name: str) -> float | None:
    heading = table.headings.get(name)
    if heading is None or (name == "daily_return" and row.values.get(heading) in _CRSP_GAPS):
        return None
    value = table.number(row, heading)
    if value is None or (value in _CRSP_CODES and name not in _PRICES):
        return None
    if squashed(heading) in _CRSP or (value == 0 and name in ("open", "high", "low")):
        return abs(value) or None
    if value < (-1 if name == "daily_return" else 0) or (value == 0 and name in _PRICES):
        raise BadInput(f"`{heading}` cannot be {value:g}")
    return value


def _security(ids: Record, issue: str | None) -> str:
    """Prefers permanent ids to the ticker: tickers are reused, and CRSP gives two share classes the same one."""
    if ids["permno"]:
        return f"permno:{ids['permno']}"
    if ids["gvkey"] and (issue or not ids["ticker"]):
        return f"gvkey:{ids['gvkey']}" + (f"-{issue:0>2}" if issue else "")
    if not (ids["ticker"] or ids["cik"]):
        raise BadInput("it has no ticker")
    return str(ids["ticker"] or f"cik:{ids['cik']}")


def _unstacked(data: bytes, separator: str) -> Iterator[Row]:
    """Yields a row for each day and ticker from yfinance's two header rows: fields and tickers, in either order."""
    rows = (row for row in numbered_columns(data, separator) if row.fault or row.values.keys() - {"0"})
    fields, tickers = (next(rows, Row("", {})).values for _ in range(2))
    if fields.get("0", "").lower() == "ticker":
        fields, tickers = tickers, fields
    for row in rows:
        by_ticker: dict[str, list[tuple[str, str]]] = {}
        for column, value in row.values.items():
            if column != "0":
                by_ticker.setdefault(tickers.get(column, ""), []).append((fields.get(column, ""), value))
        if row.fault:
            yield row
        for ticker, cells in by_ticker.items():
            yield row_of(row.place, [("date", row.values.get("0")), ("ticker", ticker), *cells])
