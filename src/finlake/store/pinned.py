"""A read-only view of the lake as it was at one moment, unaffected by later writes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from finlake.errors import FinlakeError, UsageError
from finlake.schemas.table import Table, table_from
from finlake.store.data_files import DataFile
from finlake.store.paths import files_under, name_in
from finlake.store.tables import Store, Summary

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

KEPT = "_kept"
"""The subfolder of a table that holds the files of snapshots. Delta's VACUUM skips names that start with `_`."""


@dataclass(frozen=True)
class Pin:
    """One version of a table. A pin lists the data files, so it stays readable after Delta's log drops the version."""

    stamp: str
    """The table version (the table's id and Delta version). Snapshots and manifests store it under this key."""
    version: int
    rows: int
    written_at: str
    staleness: str | None
    inputs: list[str]
    """The tables that this table was built from."""
    fitted_models: list[str]
    files: list[str]
    definition: dict[str, Any] | None = None
    """The table's definition, stored only for `features` and users' tables, whose columns can change later."""
    has_day: bool = False


class PinnedStore(Store):
    def __init__(self, store: Store, pins: Mapping[str, Pin], label: str) -> None:
        super().__init__(str(store.root))
        self.pins, self.label = pins, label

    @contextmanager
    def writing(self) -> Iterator[None]:
        raise UsageError(f"{self.label} cannot be changed")
        yield

    def exists(self, table: Table) -> bool:
        return table.name in self.pins

    def table(self, name: str) -> Table | None:
        definition = self.pins[name].definition if name in self.pins else None
        return table_from(definition) if definition else super().table(name)

    def table_versions(self, table: Table) -> list[str]:
        return [self.pins[table.name].stamp] if self.exists(table) else []

    def summary(self, table: Table) -> Summary:
        pin = self.pins[table.name]
        return Summary(pin.rows, pin.version, datetime.fromisoformat(pin.written_at))

    def files(self, table: Table) -> list[str]:
        folder, pin = self.root / table.name, self.pins[table.name]
        present = {name_in(folder, entry.path) for entry in files_under(folder)}
        names = [f"{KEPT}/{name}" if f"{KEPT}/{name}" in present else name for name in pin.files]
        if not present.issuperset(names):
            raise FinlakeError(
                f"{self.label} has version {pin.version} of {table.name}, whose files have since been deleted. "
                "`maintain` keeps them only for --keep-days, or for a snapshot"
            )
        return [str(folder / name) for name in names]

    def read(
        self,
        spark: SparkSession,
        table: Table,
        files: Sequence[DataFile] | None = None,
        with_day: bool = False,
        through_log: bool = False,
    ) -> DataFrame:
        return self.read_files(spark, table, self.files(table) if self.exists(table) else [], with_day)

    def _is_migrated(self, table: Table) -> bool:
        return self.pins[table.name].has_day
