"""A table's Parquet files, with the statistics by which a reader can pass over those that it does not need."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Any

from finlake.schemas.days import UNDATED, Days, day_of
from finlake.schemas.table import Table
from finlake.store.paths import AnyPath

if TYPE_CHECKING:
    import pyarrow.parquet as pq

_ORDERED_TYPES = ("string", "integer", "long", "date", "timestamp")
"""Fractions are left out, since Parquet's least and greatest value ignore NaN."""
_LONGEST_BOUND = 1000


@dataclass(frozen=True, eq=False)
class DataFile:
    path: str
    size: int
    statistics: dict[str, Any]
    """As in Delta's log, with keys such as `min.doc_id`. Any of them may be missing."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def rows(self) -> int:
        return self.statistics.get("num_records") or 0

    def span(self, column: str) -> tuple[Any, Any] | None:
        """A value that none is less than, and one that none is greater than."""
        least, greatest = self.statistics.get(f"min.{column}"), self.statistics.get(f"max.{column}")
        return None if least is None or greatest is None else (least, greatest)

    def may_have_values(self, column: str) -> bool:
        return not self.rows or self.statistics.get(f"null_count.{column}") != self.rows

    def may_hold(self, column: str, least: Any, greatest: Any) -> bool:
        span = self.span(column)
        return self.may_have_values(column) and (span is None or (span[0] <= greatest and least <= span[1]))


def on_days(files: Iterable[DataFile], column: str, days: Days) -> list[DataFile]:
    """The files in which a date or timestamp may fall on one of the days."""
    dated = sorted(days - {UNDATED})

    def may_hold(file: DataFile) -> bool:
        if UNDATED in days and file.statistics.get(f"null_count.{column}") != 0:
            return True
        if not (span := file.span(column)):
            return bool(dated) and file.may_have_values(column)
        place = bisect_left(dated, day_of(span[0]))
        return place < len(dated) and dated[place] <= day_of(span[1])

    return list(filter(may_hold, files))


def footer_of(path: AnyPath) -> "pq.FileMetaData":
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        return pq.read_metadata(file)


def statistics_of(footer: "pq.FileMetaData", table: Table) -> str:
    """What Delta's log is to say of a file."""
    found: dict[str, Any] = {"numRecords": footer.num_rows, "minValues": {}, "maxValues": {}, "nullCount": {}}
    places = {footer.schema.column(place).path: place for place in range(footer.num_columns)}
    for column in (each for each in table.stored_columns if each.name in places):
        groups = [footer.row_group(n).column(places[column.name]) for n in range(footer.num_row_groups)]
        if not all(each.is_stats_set and each.statistics.has_null_count for each in groups):
            continue
        found["nullCount"][column.name] = sum(each.statistics.null_count for each in groups)
        filled = [each.statistics for each in groups if each.statistics.num_values]
        if column.type in _ORDERED_TYPES and column.name != "text" and (bounds := _bounds(filled)):
            found["minValues"][column.name], found["maxValues"][column.name] = bounds
    return json.dumps(found)


def _bounds(groups: Sequence[Any]) -> tuple[Any, Any] | None:
    if not groups or not all(each.has_min_max for each in groups):
        return None
    try:
        least, greatest = min(each.min for each in groups), max(each.max for each in groups)
        if isinstance(least, datetime):  # the log has milliseconds
            greatest += timedelta(microseconds=-greatest.microsecond % 1000)
            return _spelled(least), _spelled(greatest)
    except (OverflowError, ValueError):  # Spark has years that Python lacks
        return None
    if isinstance(least, date):
        return least.isoformat(), greatest.isoformat()
    return None if isinstance(least, str) and len(least + greatest) > _LONGEST_BOUND else (least, greatest)


def _spelled(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
