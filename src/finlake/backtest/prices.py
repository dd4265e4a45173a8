"""Reading the prices of a panel's securities, and telling where the lake's prices end from where a firm does."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from finlake.query.sql import fetch_arrow
from finlake.udfs.drift.groups import Ints
from finlake.udfs.volatility.realised import LONGEST_BREAK_DAYS
from finlake.udfs.volatility.sessions import Sessions

Prices = dict[str, NDArray[Any]]

_PRICES_AT_ONCE = 2_000_000
_PRICES = """
    SELECT holding, date, close, adj_close, daily_return, monthly_return, previous_date, close_return,
        hash(source) AS file
    FROM prices JOIN holdings USING (security_id)
    WHERE date BETWEEN $first AND $last AND security_id BETWEEN $least AND $most
        AND date BETWEEN coalesce(prices_from, date) AND coalesce(prices_to, date)
        AND coalesce(cik = priced_cik, true) AND coalesce(close, adj_close, daily_return, monthly_return) IS NOT NULL
    ORDER BY holding, date"""
_ENDS_OF_DOWNLOADS = """
    SELECT hash(source) AS file, date
    FROM prices SEMI JOIN (SELECT source, max(date) AS date FROM prices GROUP BY source) USING (source, date)
        JOIN (SELECT security_id, max(date) AS last FROM prices GROUP BY security_id) USING (security_id)
    GROUP BY source, date HAVING count(*) FILTER (date = last) >= greatest(3, count(*) / 20)"""
"""A delisted firm's own file ends with it, and so may a night's file. It takes many securities that go no further."""


class Market:
    def __init__(self, connection: duckdb.DuckDBPyConnection, sessions: Sessions) -> None:
        query = "SELECT date, count(*) AS rows FROM prices WHERE date BETWEEN $first AND $last GROUP BY date"
        counts = fetch_arrow(connection, query, first=sessions.days[0].item(), last=sessions.days[-1].item())
        self._securities = np.zeros(len(sessions.days), np.int64)
        # A row of a weekend, as in a file of months, counts for the session before.
        np.maximum.at(self._securities, sessions.number(counts["date"].to_numpy()), counts["rows"].to_numpy())
        priced = np.flatnonzero(self._securities)
        self._holes = priced[:-1][np.diff(sessions.days[priced]).astype(np.int64) > LONGEST_BREAK_DAYS]
        self._ends = set(connection.execute(_ENDS_OF_DOWNLOADS).fetchall())

    def goes_on(self, starts: Ints, ends: Ints) -> NDArray[np.bool_]:
        """If most securities lack a price at the end, or all do for long, it is the data that has ended."""
        is_whole = self._holes.searchsorted(starts) == self._holes.searchsorted(ends)
        return np.asarray(is_whole & (2 * self._securities[ends] >= self._securities[starts].clip(1)))

    def is_end_of_download(self, prices: Prices) -> bool:
        return (prices["file"][-1].item(), prices["date"][-1].item()) in self._ends


def prices_of(
    connection: duckdb.DuckDBPyConnection, holdings: pa.Table, first: date, last: date
) -> Iterator[tuple[int, Prices]]:
    """Each holding's number and prices. They are read for a few hundred at a time, which bounds the memory."""
    numbered = holdings.append_column("holding", pa.array(np.arange(len(holdings))))
    step = max(_PRICES_AT_ONCE * 7 // (5 * (last - first).days), 1)
    for start in range(0, len(holdings), step):
        connection.register("holdings", chosen := numbered.slice(start, step))
        least, most = (chosen["security_id"][n].as_py() for n in (0, -1))
        rows = fetch_arrow(connection, _PRICES, first=first, last=last, least=least, most=most)
        columns = {name: rows[name].to_numpy() for name in rows.column_names}
        for a, b in pairwise(np.flatnonzero(np.diff(columns["holding"], prepend=-1, append=-1))):
            yield int(columns["holding"][a]), {name: each[a:b] for name, each in columns.items()}
