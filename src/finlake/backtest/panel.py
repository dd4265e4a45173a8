"""A row is one firm at one close, with the latest value of each column that was public before that close."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finlake.backtest.documents import HOLDER, comparable_tickers, read_documents
from finlake.backtest.history import IDENTIFIERS, History, numbers_of
from finlake.backtest.outcomes import Outcomes, read_outcomes
from finlake.backtest.request import Request
from finlake.errors import FinlakeError, UsageError
from finlake.query.sql import duckdb_views
from finlake.query.staleness import warn_if_stale
from finlake.runtime.progress import log
from finlake.schemas.features import FEATURES
from finlake.schemas.market import COMPANIES, PRICES
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.schemas.volatility import EVENTS
from finlake.store.tables import Store
from finlake.udfs.backtest.latest import DAY, Spans
from finlake.udfs.backtest.periods import TRADING_DAYS, period_ends
from finlake.udfs.drift.groups import Ints
from finlake.udfs.volatility.sessions import new_york

_BATCH_CELLS = 6_000_000


def features_of(store: Store) -> Table:
    if not store.exists(FEATURES):
        raise FinlakeError(f"the lake {store.root} has no features yet: run `finlake run features`")
    return store.table(FEATURES.name) or FEATURES


class Panel:
    """It holds the documents' values, and makes the rows of a range of dates when they are asked for."""

    def __init__(self, store: Store, request: Request, horizons: Sequence[int] = (), volatility: bool = False) -> None:
        self.request, features = request, features_of(store)
        if horizons and not (store.exists(PRICES) and store.summary(PRICES).rows):
            raise FinlakeError("returns need prices: run `finlake ingest prices FILE`, and then `finlake run features`")
        self.tables = [features, *[EVENTS, PRICES] * bool(horizons), *[DOCUMENTS, COMPANIES] * bool(request.industry)]
        warn_if_stale(store, [features])
        with duckdb_views(store, "", also=self.tables) as connection:
            rows = read_documents(connection, features, request, holders=bool(horizons))
            if not pc.any(rows["chosen"]).as_py():
                chosen = " or ".join([*request.kinds, *request.forms]) or "document"
                raise FinlakeError(f"features has no {chosen} with a date, and with a CIK or a ticker")
            tickers = pc.dictionary_encode(rows["ticker"].combine_chunks())
            numbers = numbers_of(comparable_tickers(connection, tickers.dictionary), tickers.indices)
            self.history = History(rows, numbers, request)
            self._place(max(horizons, default=0))
            self.outcomes = self._read_outcomes(connection, horizons, volatility) if horizons else None

    def _place(self, periods_ahead: int) -> None:
        """Find the panel's dates, and the documents that hold on them. No date lies in the future."""
        request, times, end = self.request, self.history.times, min(self.history.ends.max(), time.time_ns() // 1000)
        first, last, latest = np.array([times.min(), times.max(), end]).astype("datetime64[us]").tolist()
        last_year = max(min(latest.year, (request.until or date.max).year), first.year)
        years_ahead = 1 + periods_ahead * TRADING_DAYS[request.every] // 240
        self.sessions = new_york(first.year - 2, last_year + years_ahead)
        self._ends = period_ends(self.sessions, request.every)
        days, closes = self.sessions.days[self._ends], self.sessions.closes[self._ends] * 10**6
        since, until = np.datetime64(request.since or date.min), np.datetime64(request.until or date.max)
        is_wanted = (closes > times.min()) & (closes <= end) & (days >= since) & (days <= until)
        self._periods, self.days, self._closes = np.flatnonzero(is_wanted), days[is_wanted], closes[is_wanted]
        # A document that appears at the very close is too late to trade on, and waits for the next.
        self._spans = Spans(*(self._closes.searchsorted(each, "right") for each in (times, self.history.ends)))
        if not (self._spans.firsts < self._spans.ends).any():
            span = f"the documents are from {first:%Y-%m-%d} to {last:%Y-%m-%d}"
            raise FinlakeError(f"no {request.every} ends with a value: {span}. Check --since, --until and --max-age")

    def sessions_after(self, periods: int) -> Ints:
        """For each date, the session that ends the period so many later."""
        return self._ends[self._periods + periods]

    def _read_outcomes(
        self, connection: duckdb.DuckDBPyConnection, horizons: Sequence[int], volatility: bool
    ) -> Outcomes:
        keys = self.history.rows.select(["security_id", *HOLDER])
        numbers = np.column_stack(list(map(numbers_of, keys.columns)))
        _, firsts, places = np.unique(numbers, axis=0, return_index=True, return_inverse=True)
        unpriced = int((numbers[firsts, 0] < 0).sum())
        self._holdings = np.where(numbers[:, 0] < 0, -1, places - unpriced)
        if unpriced == len(firsts):
            raise FinlakeError(
                "no document is linked to prices. Run `finlake run features` if they are new; or else `finlake sql "
                '"SELECT reason, count(*) FROM events GROUP BY ALL"` says why. `ingest companies` adds links'
            )
        ends = {horizon: self.sessions_after(horizon) for horizon in (0, *horizons)}
        holdings = keys.take(firsts[unpriced:])
        return read_outcomes(connection, holdings, self.sessions, ends, self.request.max_age_days, volatility)

    def batches(self) -> Iterator[tuple[Ints, Ints]]:
        """The rows of some whole dates at a time: the number of each row's date, and of its firm's latest document."""
        firms = int(np.count_nonzero(np.diff(self.history.firms))) + 1
        step = max(_BATCH_CELLS // (firms * (len(self.request.columns) + 8)), 1)
        for first in range(0, len(self.days), step):
            yield self._spans.rows(first, first + step)

    def givers(self, names: Sequence[str], dates: Ints, documents: Ints) -> dict[str, Ints]:
        """For each of these columns and each row, the document whose value it shows, or -1."""
        return self.history.givers(names, documents, self._closes[dates])

    def holdings(self, dates: Ints, documents: Ints) -> Ints:
        """For each row, its security's row in `outcomes`, or -1."""
        assert self.outcomes
        givers = self.givers(["security_id"], dates, documents)["security_id"]
        holdings = np.where(givers < 0, -1, self._holdings[givers])
        last_closes = self.sessions.closes.searchsorted(self.history.times[givers] // 10**6, "right") - 1
        return np.where(self.outcomes.resumed[holdings, dates] > last_closes, -1, holdings)

    def reader(self, ages: bool = False) -> pa.RecordBatchReader:
        names = [name for name in self.request.columns if name not in IDENTIFIERS]
        for name in (name for name in names if self.history.column(name).null_count == len(self.history.rows)):
            log.warning("%s has no values; `finlake run features.%s` builds it", name, name.partition(".")[0])
        for remark in self.outcomes.remarks if self.outcomes else ():
            log.warning("%s", remark)
        schema = self._batch(names, ages, *self._spans.rows(0, 0)).schema.with_metadata({"every": self.request.every})
        return pa.RecordBatchReader.from_batches(schema, (self._batch(names, ages, *each) for each in self.batches()))

    def _batch(self, names: list[str], ages: bool, dates: Ints, documents: Ints) -> pa.RecordBatch:
        givers = self.givers([*IDENTIFIERS, *names, *["industry"] * bool(self.request.industry)], dates, documents)

        def values(name: str) -> pa.Array:
            return self.history.column(name).take(pa.array(givers[name], mask=givers[name] < 0))

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            columns = {"date": pa.array(self.days[dates])} | dict(zip(givers, pool.map(values, givers), strict=True))
        extra = {}
        for name in names if ages else ():
            days = (self._closes[dates] - self.history.times[givers[name]]) / DAY
            extra[f"{name}_age_days"] = pa.array(days, mask=pc.is_null(columns[name]).to_numpy(False))
        if self.outcomes:
            holdings = self.holdings(dates, documents)
            for horizon, returns in self.outcomes.returns.items():
                extra[f"forward_return_{horizon}"] = pa.array(returns[holdings, dates], from_pandas=True)
        if clashing := sorted({"date", *extra} & set(names)):
            raise UsageError(f"the panel has its own column {clashing[0]}; give the measure another name")
        return pa.record_batch(columns | extra)
