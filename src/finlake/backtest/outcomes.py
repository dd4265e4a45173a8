"""Reading prices, and working out what followed each of a panel's dates for each security."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from finlake.query.sql import fetch_arrow
from finlake.udfs.backtest.holding import Holding
from finlake.udfs.backtest.periods import period_ends
from finlake.udfs.drift.groups import Ints
from finlake.udfs.volatility.sessions import Sessions

VOLATILITY_DAYS = 21
_PAST_DAYS = (21, 63, 252)
_DAYS_BACK = 400
"""Calendar days that hold the longest of those windows."""

_PRICES_AT_ONCE = 2_000_000
_PRICES = """
    SELECT holding, date, close, adj_close, daily_return, monthly_return, previous_date, close_return,
        hash(source) AS file
    FROM prices JOIN holdings USING (security_id)
    WHERE date BETWEEN $first AND $last AND security_id BETWEEN $least AND $most
        AND date BETWEEN coalesce(prices_from, date) AND coalesce(prices_to, date)
        AND coalesce(cik = priced_cik, true) AND coalesce(close, adj_close, daily_return, monthly_return) IS NOT NULL
    ORDER BY holding, date"""


@dataclass(frozen=True)
class Outcomes:
    """Each array has a row for each security and a column for each date. The last row is for those without one."""

    returns: dict[int, NDArray[np.float64]]
    """By horizon."""
    volatilities: list[NDArray[np.float32]]
    """If asked for: the one that followed, and then several measures of those before."""
    resumed: NDArray[np.int32]
    """The last session on which prices came back after a long break. They may be another firm's since."""
    delisted: int
    unadjusted: int
    """How many securities' prices end within a period, and how many have returns from unadjusted closes."""


def read_outcomes(
    connection: duckdb.DuckDBPyConnection,
    holdings: pa.Table,
    sessions: Sessions,
    starts: Ints,
    ends: dict[int, Ints],
    with_volatility: bool,
) -> Outcomes:
    """`holdings` is in order of `security_id`. `ends` has the session at which each horizon ends, for each start."""
    shape = len(holdings) + 1, len(starts)
    returns = {horizon: np.full(shape, np.nan) for horizon in ends}
    volatilities = [np.full(shape, np.nan, np.float32) for _ in range(with_volatility * (1 + 2 * len(_PAST_DAYS)))]
    resumed, delisted, unadjusted = np.full(shape, -1, np.int32), 0, 0

    priced = _securities_by_session(connection, sessions)

    def has_come(later: Ints) -> NDArray[np.bool_]:
        """If most securities lack a price, the lake's prices have ended, and the firms have not."""
        return np.asarray(2 * priced[later] >= priced[starts].clip(1))

    month_ends = period_ends(sessions, "month")
    last = max(starts[-1] + 2 * VOLATILITY_DAYS, *(each[-1] + 2 * VOLATILITY_DAYS for each in ends.values()))
    days = sessions.days[starts[0]] - _DAYS_BACK, sessions.days[min(last, len(sessions.days) - 1)]
    for row, prices in _prices(connection, holdings, *(each.item() for each in days)):
        holding = Holding(prices, sessions, month_ends)
        for horizon, later in ends.items():
            returns[horizon][row] = holding.returns(starts, later)
        if with_volatility:
            past = (each for length in _PAST_DAYS for each in holding.swings(starts, -length))
            for stored, values in zip(volatilities, [holding.swings(starts, VOLATILITY_DAYS)[0], *past], strict=True):
                stored[row] = values
        resumed[row] = holding.resumed(starts)
        delisted += bool((holding.is_delisted(starts, later := ends[min(ends)]) & has_come(later)).any())
        unadjusted += holding.is_unadjusted
    for horizon, later in ends.items():
        returns[horizon][:, ~has_come(later)] = np.nan
    if with_volatility:
        volatilities[0][:, ~has_come(starts + VOLATILITY_DAYS)] = np.nan
    return Outcomes(returns, volatilities, resumed, delisted, unadjusted)


def _securities_by_session(connection: duckdb.DuckDBPyConnection, sessions: Sessions) -> Ints:
    """A row of a weekend, as in a file of months, counts for the session before."""
    query = "SELECT date, count(*) AS rows FROM prices WHERE date BETWEEN $first AND $last GROUP BY date"
    counts = fetch_arrow(connection, query, first=sessions.days[0].item(), last=sessions.days[-1].item())
    found = np.zeros(len(sessions.days), np.int64)
    np.maximum.at(found, sessions.number(counts["date"].to_numpy()), counts["rows"].to_numpy())
    return found


def _prices(
    connection: duckdb.DuckDBPyConnection, holdings: pa.Table, first: date, last: date
) -> Iterator[tuple[int, dict[str, NDArray[Any]]]]:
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
