"""Each firm's documents in order of time, and the one that gives a column's value at a moment."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finlake.backtest.request import Request
from finlake.schemas.features import FEATURES
from finlake.udfs.backtest.latest import DAY, LONGEST_LINK, NEVER, firms_of, latest_with, next_times
from finlake.udfs.drift.groups import Ints

IDENTIFIERS = ("cik", "ticker", "security_id")


class History:
    """Documents of other kinds than those chosen give no values, but they too say who a firm is."""

    def __init__(self, rows: pa.Table, tickers: Ints, request: Request) -> None:
        """`rows` are from `read_documents`, and `tickers` has a number for each one's."""
        self._stored = {name: f"c{n}" for n, name in enumerate(request.columns) if name not in IDENTIFIERS}
        by_time = pc.sort_indices(rows, [("time", "ascending"), ("doc_id", "ascending")]).to_numpy()
        ciks, securities = (numbers_of(rows[name])[by_time] for name in ("cik", "security_id"))
        times, tickers = rows["time"].to_numpy()[by_time], tickers[by_time]
        firms = firms_of(ciks, tickers, securities, times)
        order = np.argsort(firms, kind="stable")
        places, rows = pa.array(by_time[order]), rows.drop_columns("doc_id")
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            self.rows = pa.table(
                list(pool.map(lambda each: each.take(places), rows.columns)), rows.column_names
            ).combine_chunks()
        self.firms, self.times = firms[order], times[order]
        self._by_gaps: dict[bytes, Ints] = {}
        self._givers = {name: self._latest(name) for name in self.rows.column_names}

        # The last moment at which each document's values count, and in a last element those of no document.
        max_age = round(request.max_age_days * DAY)
        self._expiry = np.append(self.times + max_age, -NEVER)
        self._lapses = {"cik": np.append(np.full(len(order), NEVER), -NEVER)}
        for name, keys in (("ticker", tickers), ("security_id", securities)):  # so no two rows of a date share one
            lapses = np.minimum(next_times(keys, times), times + max(max_age, LONGEST_LINK))
            self._lapses[name] = np.append(lapses[order], -NEVER)
        listed = np.maximum(*(self._lapses[name][self._givers[name]] for name in ("ticker", "security_id")))
        named = np.where(self._givers["cik"] < 0, listed, NEVER)
        self.ends = np.minimum.reduce([next_times(firms, times)[order], self._expiry[self._givers["chosen"]], named])
        """The last moment at which each document is the latest of a firm that has a row."""

    def _latest(self, stored: str) -> Ints:
        """Columns that the same documents have, as most do, share one array."""
        column = self.rows[stored]
        is_flag = stored == "chosen" or stored.startswith("explains")
        has_value = (column if is_flag else pc.is_valid(column)).to_numpy()
        if (key := np.packbits(has_value).tobytes()) not in self._by_gaps:
            self._by_gaps[key] = latest_with(has_value, self.firms)
        return self._by_gaps[key]

    def column(self, name: str) -> pa.Array:
        """The documents' own values of a requested column, of an identifier, or of `kind` or `industry`."""
        return self.rows[self._stored.get(name, name)].chunk(0)

    def givers(self, names: Iterable[str], documents: Ints, moments: Ints) -> dict[str, Ints]:
        """Given a firm's latest document at each moment, the one whose value of each column counts then, or -1."""
        found, shared = {}, dict[tuple[int, int], Ints]()
        for name in names:
            stored, lapses = self._stored.get(name, name), self._lapses.get(name, self._expiry)
            explains = self._givers.get(f"explains_{stored}")
            is_describing = name in FEATURES.names and name not in IDENTIFIERS  # it says which document the latest is
            latest = self._givers["chosen" if is_describing else stored] if explains is None else explains
            if (key := (id(latest), id(lapses))) not in shared:
                shared[key] = np.where(moments <= lapses[own := latest[documents]], own, -1)
            found[name] = shared[key]
            if explains is not None:
                found[name] = np.where(found[name] < 0, self._givers["chosen"][documents], found[name])
        return found


def numbers_of(values: Any, indices: pa.Array | None = None) -> Ints:
    """A number for each value, or each of these indices into them, in the values' order. NULL gets -1."""
    distinct = pc.unique(values).drop_null()
    numbers = pc.index_in(values, distinct.take(pc.sort_indices(distinct)))
    return np.asarray((numbers if indices is None else numbers.take(indices)).fill_null(-1).to_numpy(), np.int64)
