"""A manifest is one quarter of EDGAR's index, with the download status of each filing. One is in memory at a time."""

import gzip
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from finlake.edgar.client import Client, Unavailable
from finlake.edgar.landing import Landing
from finlake.errors import BadInput
from finlake.udfs.edgar.index import IndexRow, read_index

_INDEX_COLUMNS = {"accession": "string", "cik": "int64", "company": "string", "form": "string", "filed_on": "date32"}
_STATUS_COLUMNS = {"is_wanted": "bool", "is_landed": "bool", "fault": "string", "removed_on": "date32"}
_INDEX_DELAY = timedelta(days=9)
"""A quarterly index is rebuilt each Saturday, so for this long it may lack days that have a daily index."""
_REREAD_AFTER = timedelta(days=7)


class Quarter(NamedTuple):
    year: int
    number: int

    @property
    def first_day(self) -> date:
        return date(self.year, 3 * self.number - 2, 1)

    @property
    def last_day(self) -> date:
        return (self.first_day + timedelta(days=93)).replace(day=1) - timedelta(days=1)

    def __str__(self) -> str:
        return f"{self.year}-QTR{self.number}"


def quarters(since: date, until: date) -> list[Quarter]:
    every = (Quarter(year, number) for year in range(since.year, until.year + 1) for number in range(1, 5))
    return [quarter for quarter in every if quarter.first_day <= until and since <= quarter.last_day]


@dataclass
class Manifest:
    quarter: Quarter
    rows: list[IndexRow] = field(default_factory=list)
    read_on: date | None = None
    wanted: set[str] = field(default_factory=set)
    """Accessions that any download has asked for."""
    faults: dict[str, str] = field(default_factory=dict)
    removed: dict[str, date] = field(default_factory=dict)
    """The day on which each filing was first found missing from the index. Its file is kept, as it was once public."""

    def is_stale(self, today: date) -> bool:
        complete_after = self.quarter.last_day + _INDEX_DELAY
        return not self.read_on or self.read_on <= complete_after or today - self.read_on >= _REREAD_AFTER

    def refresh(self, client: Client, today: date) -> None:
        """Reads the quarterly index, and the daily indexes of the recent days that it does not cover yet."""
        folder = f"{self.quarter.year}/QTR{self.quarter.number}"
        # The SEC removes a few filings from an index, but never a tenth. A much shorter reply was cut off.
        old_rows = sum(row.filed_on < today - _INDEX_DELAY and row.accession not in self.removed for row in self.rows)
        listed = self._fetch(client, f"full-index/{folder}/master.idx", at_least=0.9 * old_rows - 20)
        if listed is None and today > self.quarter.first_day + _INDEX_DELAY:
            raise Unavailable(f"EDGAR gave no index for {self.quarter}")
        rows = listed or []
        days = (row.filed_on for row in rows if row.filed_on <= today)
        newest = max(days, default=self.quarter.first_day - timedelta(days=1))
        first = max(newest + timedelta(days=1), today - 2 * _INDEX_DELAY, self.quarter.first_day)
        for day in _weekdays(first, min(today, self.quarter.last_day)):
            rows += self._fetch(client, f"daily-index/{folder}/master.{day:%Y%m%d}.idx") or []  # a holiday has none
        present = {row.accession for row in rows}
        absent = [row for row in self.rows if row.accession not in present]
        # An index that is cut off between two rows looks complete, so a filing that comes back is no longer removed.
        self.removed = {
            row.accession: self.removed.get(row.accession, today)
            for row in absent
            if row.filed_on < today - _INDEX_DELAY or row.filed_on < newest
        }
        self.rows, self.read_on = [*dict.fromkeys(rows), *absent], today

    @staticmethod
    def _fetch(client: Client, path: str, at_least: float = 0) -> list[IndexRow] | None:
        rows: list[IndexRow] = []

        def check(packed: IO[bytes], tail: bytes) -> None:
            rows[:] = read_index(gzip.decompress(packed.read()))
            if len(rows) < at_least:
                raise BadInput("it has far fewer rows than before, so it was cut short")

        reply = client.fetch(f"{client.settings.url}/Archives/edgar/{path}", check)
        if reply is None:
            return None
        reply.close()
        return rows


def load_manifest(landing: Landing, quarter: Quarter) -> Manifest:
    path = landing.path(f"index/{quarter}.parquet")
    if not landing.storage.exists(path):
        return Manifest(quarter)
    table = pq.ParquetFile(pa.BufferReader(landing.storage.cat_file(path))).read()
    columns = table.to_pydict()
    accessions = columns["accession"]
    return Manifest(
        quarter,
        rows=list(map(IndexRow, *(columns[name] for name in IndexRow._fields))),
        read_on=date.fromisoformat(table.schema.metadata[b"read_on"].decode()),
        wanted={accession for accession, is_wanted in zip(accessions, columns["is_wanted"], strict=True) if is_wanted},
        faults={accession: fault for accession, fault in zip(accessions, columns["fault"], strict=True) if fault},
        removed={accession: day for accession, day in zip(accessions, columns["removed_on"], strict=True) if day},
    )


def save_manifest(landing: Landing, manifest: Manifest) -> None:
    columns = {name: [row[n] for row in manifest.rows] for n, name in enumerate(IndexRow._fields)}
    accessions = [row.accession for row in manifest.rows]
    outcomes = {
        "is_wanted": [accession in manifest.wanted for accession in accessions],
        "is_landed": [accession in manifest.wanted and landing.has_filing(accession) for accession in accessions],
        "fault": list(map(manifest.faults.get, accessions)),
        "removed_on": list(map(manifest.removed.get, accessions)),
    }
    buffer = io.BytesIO()
    schema = pa.schema(_INDEX_COLUMNS | _STATUS_COLUMNS, metadata={"read_on": str(manifest.read_on)})
    pq.write_table(pa.table(columns | outcomes, schema), buffer, compression="zstd")
    buffer.seek(0)
    landing.put(f"index/{manifest.quarter}.parquet", buffer)


def _weekdays(first: date, last: date) -> Iterator[date]:
    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    return (day for day in days if day.weekday() < 5)
