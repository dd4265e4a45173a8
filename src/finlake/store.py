"""The lake on disk. This is the only module that touches Delta.

delta-rs answers questions about tables and creates them, without a JVM. Spark reads and writes their rows.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlparse

import deltalake

from finlake.errors import FinlakeError, UsageError
from finlake.schemas.table import FORMAT_VERSION, Table, struct

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession

_FORMAT_PROPERTY = "finlake.formatVersion"
_FEW_FILES = 32
_HOUSEKEEPING = ("OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES")


@dataclass(frozen=True)
class Summary:
    rows: int
    version: int
    written_at: datetime


class Store:
    def __init__(self, uri: str) -> None:
        parts = urlparse(uri)
        if parts.scheme != "file" and "://" in uri:
            raise UsageError(f"a lake must be a folder on a local or mounted disk; {parts.scheme}:// is not supported")
        self.root = Path(unquote(parts.path) if parts.scheme == "file" else uri).expanduser().resolve()
        if self.root.exists() and not self.root.is_dir():
            raise UsageError(f"the lake {self.root} is a file, not a folder")
        if set(str(self.root)) & set("*?[]{}\\%:`"):  # Hadoop reads them as patterns or escapes
            raise UsageError(f"the lake's path {self.root} must not hold any of * ? [ ] {{ }} \\ % : `")
        self.state = self.root / "_state"
        self.cache = self.root / "_cache"
        self.models = self.root / "_models"
        self._staging = self.root / "_staging"

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the lake's one writer. The system frees the lock when its holder dies, however it dies."""
        self.state.mkdir(parents=True, exist_ok=True)
        with (self.state / "writer.lock").open("a+") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.seek(0)
                raise FinlakeError(
                    f"another writer ({lock.read()}) is using the lake {self.root}; try again when it has finished"
                ) from None
            lock.truncate(0)
            print(f"process {os.getpid()} on {socket.gethostname()}", end="", file=lock, flush=True)
            try:
                yield
            finally:
                self.clear_staging()

    def exists(self, table: Table) -> bool:
        return any((self.root / table.name / "_delta_log").glob("*.json"))

    def stamp(self, table: Table) -> str | None:
        """Changes whenever the table's rows may have, and not when it is compacted or vacuumed."""
        if not self.exists(table):
            return None
        delta = self._open(table)
        changes = (commit["version"] for commit in delta.history(50) if commit.get("operation") not in _HOUSEKEEPING)
        return f"{delta.metadata().id}@{next(changes, delta.version())}"

    def summary(self, table: Table) -> Summary:
        delta = self._open(table)
        written_at = datetime.fromtimestamp(next(iter(delta.history(1)))["timestamp"] // 1000, UTC)
        return Summary(delta.count(), delta.version(), written_at)

    def files(self, table: Table) -> list[str]:
        """The Parquet files that hold the rows now. They are the whole truth: there are no deletion vectors."""
        delta = self._open(table)
        if delta.protocol().min_reader_version > 1:
            raise FinlakeError(f"{table.name} was given Delta features that DuckDB would misread; use --engine spark")
        return _paths(delta)

    def read(self, spark: SparkSession, table: Table, through_log: bool = False) -> DataFrame:
        """The table's rows, or none if it was never built."""
        from pyspark.sql.types import StructType

        if not self.exists(table):
            return self.empty(spark, table)
        delta = self._open(table)
        is_plain = delta.protocol().min_reader_version == 1 and not delta.metadata().partition_columns
        if through_log or not is_plain or len(paths := _paths(delta)) > _FEW_FILES:
            return spark.read.format("delta").option("versionAsOf", delta.version()).load(self._path(table))
        # Spark takes seconds to replay a log, which pays only if that lets it skip many files.
        plain = spark.read.schema(StructType.fromJson(json.loads(delta.schema().to_json())))
        return plain.parquet(*(spark_path(Path(path)) for path in paths)) if paths else self.empty(spark, table)

    def empty(self, spark: SparkSession, table: Table) -> DataFrame:
        from pyspark.sql.types import StructType

        return spark.createDataFrame([], StructType.fromJson(struct(table.columns))).limit(0)

    def create(self, table: Table) -> None:
        if not self.exists(table):
            deltalake.DeltaTable.create(
                self.root / table.name,
                deltalake.Schema.from_json(json.dumps(struct(table.columns))),
                name=table.name,
                description=table.row,
                configuration={_FORMAT_PROPERTY: str(FORMAT_VERSION)},
                raise_if_key_not_exists=False,
            )

    def append(self, table: Table, rows: DataFrame) -> None:
        self.create(table)
        rows.select(*table.names).write.format("delta").mode("append").save(self._path(table))

    def overwrite(self, table: Table, rows: DataFrame) -> None:
        self.create(table)
        rows.select(*table.names).write.format("delta").mode("overwrite").save(self._path(table))

    def replace(self, table: Table, rows: DataFrame, keys: DataFrame, within: tuple[str, str] | None = None) -> None:
        """In one commit, delete the rows that match a row of `keys`, and add `rows`.

        `within` gives the least and greatest `doc_id` in `keys`, so that other files are not read.
        """
        from delta.tables import DeltaTable
        from pyspark.sql import functions as F

        self.create(table)
        doomed = keys.distinct().select(*(F.col(name).alias(f"old_{name}") for name in keys.columns))
        changes = rows.select(*table.names).unionByName(
            doomed.withColumn("is_old", F.lit(True)), allowMissingColumns=True
        )
        matches: Column = F.col("change.is_old") & (F.col("target.doc_id").between(*within) if within else F.lit(True))
        for name in keys.columns:
            matches &= F.col(f"target.{name}").eqNullSafe(F.col(f"change.old_{name}"))
        (
            DeltaTable.forPath(rows.sparkSession, self._path(table))
            .alias("target")
            .merge(changes.alias("change"), matches)
            .whenMatchedDelete()
            .whenNotMatchedInsert("change.is_old IS NULL", {name: f"change.{name}" for name in table.names})
            .execute()
        )

    def read_small(self, table: Table) -> list[dict[str, Any]]:
        """For a table that does not grow with the corpus."""
        import pyarrow.parquet as pq

        paths = self.files(table) if self.exists(table) else []
        return [row for path in paths for row in pq.ParquetFile(path).read().to_pylist()]

    def overwrite_small(self, table: Table, rows: list[dict[str, Any]]) -> None:
        import pyarrow as pa

        self.create(table)
        delta = self._open(table)
        deltalake.write_deltalake(
            delta, pa.Table.from_pylist(rows, pa.schema(delta.schema().to_arrow())), mode="overwrite"
        )

    def staging_folder(self) -> Path:
        return self._staging / uuid.uuid4().hex

    def stage(self, rows: DataFrame) -> DataFrame:
        """Compute rows once, onto the lake's storage, so that checks and commits all see the same ones."""
        folder = spark_path(self.staging_folder())
        rows.write.parquet(folder)
        return rows.sparkSession.read.schema(rows.schema).parquet(folder)

    def unstage(self, staged: DataFrame) -> None:
        for folder in {Path(unquote(urlparse(uri).path)).parent for uri in staged.inputFiles()}:
            shutil.rmtree(folder, ignore_errors=True)

    def clear_staging(self) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)

    def _path(self, table: Table) -> str:
        return spark_path(self.root / table.name)

    def _open(self, table: Table) -> deltalake.DeltaTable:
        delta = deltalake.DeltaTable(self.root / table.name)
        stored = delta.metadata().configuration.get(_FORMAT_PROPERTY)
        if stored is None:
            raise FinlakeError(
                f"{self.root / table.name} is a Delta table that finlake did not make; use another folder"
            )
        if int(stored) > FORMAT_VERSION:
            raise FinlakeError(f"{table.name} has format {stored}, from a newer finlake; upgrade to open this lake")
        return delta


def _paths(delta: deltalake.DeltaTable) -> list[str]:
    return [unquote(uri.removeprefix("file://")) for uri in delta.file_uris()]


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "finlake"


def spark_path(path: Path) -> str:
    """With its scheme, or a cluster would look for it on its default file system."""
    return f"file://{path}"
