"""Reading the rows of `features` that a panel rests on."""

import duckdb
import pyarrow as pa

from finlake.backtest.request import Request
from finlake.query.sql import fetch_arrow, quoted
from finlake.schemas.features import explained_by, is_remark
from finlake.schemas.table import Table
from finlake.udfs.market.tickers import comparable_in_sql
from finlake.udfs.volatility.sessions import FIRST_YEAR, LAST_YEAR

HOLDER = ("priced_cik", "prices_from", "prices_to")
"""The columns of `events` that say which of a security's prices are those of the document's firm."""


def read_documents(connection: duckdb.DuckDBPyConnection, features: Table, request: Request, holders: bool) -> pa.Table:
    """The dated documents that name a firm. The requested columns are `c0` and so on, and NULL unless `chosen`."""
    values: dict[str, object] = {}
    tests = ["true"]
    for name, column, wanted in (("kinds", "kind", request.kinds), ("forms", "upper(form)", request.forms)):
        if wanted:
            tests.append(f"coalesce(list_contains(${name}, {column}), false)")
            values[name] = list(wanted)
    chosen = " AND ".join(tests)
    columns = [
        "doc_id",
        "kind",
        "epoch_us(available_at) AS time",
        "cik",
        "ticker",
        "security_id",
        f"{chosen} AS chosen",
    ]
    for number, name in enumerate(request.columns):
        name, _, key = name.partition(".")
        value = f"f.{quoted(name)}" + f"[$key{number}]" * bool(key)
        if key:
            values[f"key{number}"] = key
        is_finite = f"isfinite({value})" if key or features.pick(name)[0].type in ("double", "float") else "true"
        columns.append(f"CASE WHEN {chosen} AND {is_finite} THEN {value} END AS c{number}")
        if is_remark(name):
            explained = [f"f.{quoted(each)} IS NOT NULL" for each in explained_by(name, features.names)]
            columns.append(f"{chosen} AND ({' OR '.join(['false', *explained])}) AS explains_c{number}")
    source = "features f"
    if holders:
        source += f" LEFT JOIN (SELECT doc_id, {', '.join(HOLDER)} FROM events) USING (doc_id)"
        columns += HOLDER
    if request.industry:
        source += f" LEFT JOIN ({_industries(request.industry)}) USING (doc_id)"
        columns.append("_industry AS industry")
    query = f"""
        SELECT {", ".join(columns)} FROM {source}
        WHERE available_at >= '{FIRST_YEAR}-01-01' AND available_at < '{LAST_YEAR + 1}-01-01'
            AND (cik IS NOT NULL OR ticker IS NOT NULL OR security_id IS NOT NULL)"""
    return fetch_arrow(connection, query, **values)


def comparable_tickers(connection: duckdb.DuckDBPyConnection, tickers: pa.Array) -> pa.Array:
    connection.register("tickers", pa.table({"ticker": tickers}))
    return fetch_arrow(connection, f"SELECT {comparable_in_sql('ticker')} FROM tickers")[0]


def _industries(scheme: str) -> str:
    """A filing's own SIC code, or else what the rows of `companies` that held on the document's day agree on."""
    listed = f"left(c.sic, {scheme[3]})" if scheme.startswith("sic") else f"c.{scheme}"
    own = f"left(d.sic, {scheme[3]})" if scheme.startswith("sic") else "NULL"
    matches = (
        "f.cik = c.cik",
        f"{comparable_in_sql('f.ticker')} = {comparable_in_sql('c.ticker')} AND (f.cik IS NULL OR c.cik IS NULL)",
        "f.security_id = 'permno:' || c.permno",
    )
    is_valid = "f.available_at::DATE BETWEEN coalesce(valid_from, '-infinity') AND coalesce(valid_to, 'infinity')"
    links = " UNION ALL ".join(
        f"SELECT doc_id, {listed} AS name FROM features f JOIN companies c ON {each} WHERE {is_valid}"
        for each in matches
    )
    agreed = f"SELECT doc_id, min(name) AS name FROM ({links}) GROUP BY doc_id HAVING min(name) = max(name)"
    return f"SELECT doc_id, coalesce({own}, name) AS _industry FROM documents d LEFT JOIN ({agreed}) USING (doc_id)"
