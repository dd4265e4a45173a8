"""The lake for notebooks and programs."""

import atexit
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Self

from pyspark.sql import DataFrame, SparkSession

from finlake.engines.session import Session
from finlake.errors import FinlakeError
from finlake.query.metastore import register
from finlake.settings.loading import load_settings
from finlake.settings.memory import recall
from finlake.store.snapshots import open_snapshot


class Lake:
    """Made by `open_lake`. Engines start when first needed, and stop at `close` or when the program ends."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def spark(self) -> SparkSession:
        return self._session.spark

    def table(self, name: str, snapshot: str | None = None, with_day: bool = False) -> DataFrame:
        """The table as it is now, or as a snapshot has it. Later runs do not change the DataFrame.

        `with_day` adds `available_on` to a table of documents' rows. A filter on it skips the files of other days.
        """
        store = self._session.store if snapshot is None else open_snapshot(self._session.store, snapshot)
        if not store.exists(table := store.catalog().table(name)):
            holder = f"the snapshot {snapshot}" if snapshot else f"the lake {store.root}"
            raise FinlakeError(f"{holder} has no {name}" + " yet" * (not snapshot))
        return store.read(self.spark, table, with_day=with_day and store.has_day(table))

    def register(self, database: str = "finlake") -> list[str]:
        """Put the tables in this Spark session's catalog, for SQL. Returns their full names."""
        return register(self.spark, self._session.store, database)

    def run(self, *tables: str) -> dict[str, str]:
        """Bring these tables or `features.COLUMN`s, or else all tables, up to date. Returns what happened to each."""
        from finlake.catalog.discovery import catalog_of  # here, because reading a lake needs no runner
        from finlake.runner.run import run

        return {outcome.table: outcome.result for outcome in run(self._session, catalog_of(self._session), tables)}

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def open_lake(
    uri: str | PathLike[str] | None = None,
    profile: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Lake:
    """The arguments are those of `--lake`, `--profile` and `--set`. A running Spark session is used if there is one."""
    session = Session(load_settings(profile, {**(settings or {}), **({"lake": fspath(uri)} if uri else {})}))
    recall(session)  # before Spark starts, which may need Spark NLP's jar
    lake = Lake(session)
    atexit.register(lake.close)
    return lake
