"""A row is one firm at one close, with the latest value of each column that was public before that close."""

import time
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finlake.backtest.documents import HOLDER, comparable_tickers, read_documents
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
from finlake.udfs.backtest.latest import DAY, Flags, firms_of, latest_with, spans_of
from finlake.udfs.backtest.periods import TRADING_DAYS, period_ends
from finlake.udfs.drift.groups import Ints
from finlake.udfs.volatility.sessions import LAST_YEAR, new_york

IDENTIFIERS = ("cik", "ticker", "security_id")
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
            if not len(rows):
                chosen = " or ".join([*request.kinds, *request.forms]) or "document"
                raise FinlakeError(f"features has no {chosen} with a date, and with a CIK or a ticker")
            tickers = pc.dictionary_encode(rows["ticker"].combine_chunks())
            self._arrange(rows, _numbers(comparable_tickers(connection, tickers.dictionary), tickers.indices))
            self._place(max(horizons, default=0))
            self.outcomes = self._read_outcomes(connection, horizons, volatility) if horizons else None

    def _arrange(self, rows: pa.Table, tickers: Ints) -> None:
        """Put the documents in order of firm and time, and find for each the one that gives each column."""
        by_time = pc.sort_indices(rows, [("time", "ascending"), ("doc_id", "ascending")]).to_numpy()
        ciks, securities = (_numbers(rows[name])[by_time] for name in ("cik", "security_id"))
        times, tickers = rows["time"].to_numpy()[by_time], tickers[by_time]
        listings = np.where((tickers < 0) & (securities >= 0), tickers.max() + 1 + securities, tickers)
        firms = firms_of(ciks, listings, times)
        turns = np.argsort(firms, kind="stable")
        self._rows = rows.drop_columns("doc_id").take(by_time[turns]).combine_chunks()
        self.firms, self._times, self._turns = firms[turns], times[turns], turns
        self._max_age = round(self.request.max_age_days * DAY)
        self._givers = {name: latest_with(self._has_value(name), self.firms) for name in self._rows.column_names}
        self._keys = [self.firms]
        for name, numbers in (("ticker", tickers), ("security_id", securities)):
            givers = self._fresh(self._givers[name], self._times)
            self._keys.append(np.where(givers < 0, -1, numbers[turns][givers]))

    def _has_value(self, name: str) -> Flags:
        column = self._rows[name]
        return np.asarray((column if name.startswith("explains") else pc.is_valid(column)).to_numpy())

    def _place(self, periods_ahead: int) -> None:
        """Find the panel's dates, and the documents that hold on them. No date lies in the future."""
        request = self.request
        first, last = (each.item() for each in np.array([self._times.min(), self._times.max()], "datetime64[us]"))
        last_year = min(last.year + 1 + int(request.max_age_days // 365), (request.until or date.max).year, LAST_YEAR)
        years_ahead = 1 + periods_ahead * TRADING_DAYS[request.every] // 240
        self.sessions = new_york(first.year - 2, max(min(last_year, date.today().year), first.year) + years_ahead)
        self._ends = period_ends(self.sessions, request.every)
        days, closes = self.sessions.days[self._ends], self.sessions.closes[self._ends] * 10**6
        is_wanted = (closes > self._times.min()) & (closes <= self._times.max() + self._max_age)
        is_wanted &= closes <= time.time() * 10**6
        is_wanted &= (days >= np.datetime64(request.since or date.min)) & (
            days <= np.datetime64(request.until or date.max)
        )
        if not is_wanted.any():
            span = f"the documents are from {first:%Y-%m-%d} to {last:%Y-%m-%d}"
            raise FinlakeError(f"no {request.every} ends with a value: {span}. Check --since, --until and --max-age")
        self._periods, self.days, self._closes = np.flatnonzero(is_wanted), days[is_wanted], closes[is_wanted]
        self._spans = spans_of(self._times, self._turns, self._keys, self._closes, self._max_age)

    def sessions_after(self, periods: int) -> Ints:
        """For each date, the session that ends the period so many later."""
        return self._ends[self._periods + periods]

    def _read_outcomes(self, connection: Any, horizons: Sequence[int], volatility: bool) -> Outcomes:
        keys = ["security_id", *HOLDER]
        numbers = np.column_stack([_numbers(self._rows[name]) for name in keys])
        _, firsts, self._holdings = np.unique(numbers, axis=0, return_index=True, return_inverse=True)
        holdings, unpriced = self._rows.select(keys).take(firsts), int((numbers[firsts, 0] < 0).sum())
        self._holdings = np.where(numbers[:, 0] < 0, -1, self._holdings - unpriced)
        if unpriced == len(holdings):
            raise FinlakeError(
                "no document is linked to prices. Run `finlake run features` if they are new; or else `finlake sql "
                '"SELECT reason, count(*) FROM events GROUP BY ALL"` says why. `ingest companies` adds links'
            )
        ends = {horizon: self.sessions_after(horizon) for horizon in horizons}
        return read_outcomes(connection, holdings[unpriced:], self.sessions, self.sessions_after(0), ends, volatility)

    def column(self, name: str) -> pa.ChunkedArray:
        """The documents' own values of a requested column, or of `kind` or `industry`."""
        return self._rows[self._stored(name)]

    def _stored(self, name: str) -> str:
        return f"c{self.request.columns.index(name)}" if name in self.request.columns else name

    def batches(self) -> Iterator[tuple[Ints, Ints]]:
        """The rows of some whole dates at a time: the number of each row's date, and of its firm's latest document."""
        firms = int(np.count_nonzero(np.diff(self.firms))) + 1
        step = max(_BATCH_CELLS // (firms * (len(self.request.columns) + 8)), 1)
        for first in range(0, len(self.days), step):
            yield self._spans.rows(first, first + step)

    def givers(self, name: str, dates: Ints, documents: Ints) -> Ints:
        """For each row, the document whose value of that column it shows, or -1."""
        stored = self._stored(name)
        if name in FEATURES.names and name not in IDENTIFIERS:  # it says which document the latest is
            return documents
        if (explains := self._givers.get(f"explains_{stored}")) is not None:
            found = self._fresh(explains[documents], self._closes[dates])
            return np.where(found < 0, documents, found)
        return self._fresh(self._givers[stored][documents], self._closes[dates])

    def _fresh(self, givers: Ints, moments: Ints) -> Ints:
        return np.where(moments - self._times[givers] <= self._max_age, givers, -1)

    def holdings(self, dates: Ints, documents: Ints) -> Ints:
        """For each row, its security's row in `outcomes`, or -1."""
        assert self.outcomes
        givers = self.givers("security_id", dates, documents)
        holdings = np.where(givers < 0, -1, self._holdings[givers])
        last_closes = self.sessions.closes.searchsorted(self._times[givers] // 10**6, "right") - 1
        return np.where(self.outcomes.resumed[holdings, dates] > last_closes, -1, holdings)

    def reader(self, ages: bool = False) -> pa.RecordBatchReader:
        names = [*IDENTIFIERS, *(name for name in self.request.columns if name not in IDENTIFIERS)]
        for name in (name for name in names[3:] if self.column(name).null_count == len(self._rows)):
            log.warning("%s has no values; `finlake run features.%s` builds it", name, name.partition(".")[0])
        if self.outcomes and self.outcomes.unadjusted:
            log.warning(
                "%s securities have unadjusted closes, where a split looks like a crash", self.outcomes.unadjusted
            )
        schema = self._batch(names, ages, *self._spans.rows(0, 0)).schema
        schema = schema.with_metadata({"every": self.request.every})
        return pa.RecordBatchReader.from_batches(schema, (self._batch(names, ages, *each) for each in self.batches()))

    def _batch(self, names: list[str], ages: bool, dates: Ints, documents: Ints) -> pa.RecordBatch:
        columns, extra = {"date": pa.array(self.days[dates])}, {}
        for name in [*names, *["industry"] * bool(self.request.industry)]:
            givers = self.givers(name, dates, documents)
            columns[name] = self.column(name).chunk(0).take(pa.array(givers, mask=givers < 0))
            if ages and name in names[3:]:
                days = (self._closes[dates] - self._times[givers]) / DAY
                extra[f"{name}_age_days"] = pa.array(days, mask=~pc.is_valid(columns[name]).to_numpy(False))
        if self.outcomes:
            holdings = self.holdings(dates, documents)
            for horizon, returns in self.outcomes.returns.items():
                extra[f"forward_return_{horizon}"] = pa.array(returns[holdings, dates], from_pandas=True)
        if clashing := sorted({"date", *extra} & set(names)):
            raise UsageError(f"the panel has its own column {clashing[0]}; give the measure another name")
        return pa.record_batch(columns | extra)


def _numbers(values: Any, indices: pa.Array | None = None) -> Ints:
    """A number for each value, or each of these indices into them, in the values' order. NULL gets -1."""
    distinct = pc.unique(values).drop_null()
    numbers = pc.index_in(values, distinct.take(pc.sort_indices(distinct)))
    return np.asarray((numbers if indices is None else numbers.take(indices)).fill_null(-1).to_numpy(), np.int64)
