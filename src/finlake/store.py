"""The lake, on a disk or on S3. This is the only module that touches Delta.

delta-rs answers questions about tables and creates them, without a JVM. Spark reads and writes their rows.
"""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote, urlparse

import deltalake

from finlake import s3
from finlake.errors import FinlakeError
from finlake.locks import FileLock, Lease
from finlake.schemas.table import FORMAT_VERSION, Table, struct
from finlake.storage import AnyPath, Entry, files_under, place, remove_folder, spark_folder
from finlake.storage import spark_path as spark_path
from finlake.storage import user_cache as user_cache

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession

_FORMAT_PROPERTY = "finlake.formatVersion"
_FEW_FILES = 32
_FEW_BYTES = 2 << 20
_BATCH_ROWS = 512
_HOUSEKEEPING = ("OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES")
_COMMIT = re.compile(r"[0-9]{20}\.json")
_SAME_ROWS = "finlake: the rows of version "
"""A compaction's note. Delta forgets commits after 30 days, and the table's stamp must outlast that."""


@dataclass(frozen=True)
class Summary:
    rows: int
    version: int
    written_at: datetime


@dataclass
class _Opened:
    """Kept until the log grows, since on S3 each commit that is read costs a request."""

    last_commit: Entry
    options: dict[str, str] | None = field(repr=False)
    """Keys run out."""
    delta: deltalake.DeltaTable

    @cached_property
    def changes(self) -> list[int]:
        """The latest versions that changed rows, newest first."""
        versions: list[int] = []
        for depth in (2, 50):
            commits = list(self.delta.history(depth))
            versions = list(dict.fromkeys(each for each in map(_changed_version, commits) if each is not None))
            if len(versions) > 1 or len(commits) < depth:
                break
        return versions or [self.delta.version()]


class Store:
    def __init__(self, uri: str, lock_seconds: float = 60) -> None:
        self.root = spark_folder(uri, "lake")
        self.lock = FileLock(self.root) if isinstance(self.root, Path) else Lease(self.root, lock_seconds)
        self.state = self.root / "_state"
        self.cache = self.root / "_cache"
        self.models = self.root / "_models"
        self.runs = self.root / "_runs"
        self.snapshots = self.root / "_snapshots"
        self._staging = self.root / "_staging"
        self._opened: dict[str, _Opened] = {}

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the lake's one writer."""
        with self.lock.held():
            self.clear_staging()  # what a killed writer left may be what fills the disk
            try:
                yield
            finally:
                with suppress(Exception):  # a lost storage must not hide the error that it has caused
                    self.clear_staging()

    def exists(self, table: Table) -> bool:
        return bool(self._commits(table))

    def stamp(self, table: Table) -> str | None:
        """Changes whenever the table's rows may have, and not when it is compacted or vacuumed."""
        return next(iter(self.stamps(table)), None)

    def stamps(self, table: Table) -> list[str]:
        """The present stamp and the one before."""
        opened = self._look(table)
        return [f"{opened.delta.metadata().id}@{version}" for version in opened.changes[:2]] if opened else []

    def summary(self, table: Table) -> Summary:
        """`written_at` is when the rows last changed, which a compaction leaves as it is."""
        delta = self._open(table)
        commits = list(delta.history(1))
        if commits[0].get("operation") in _HOUSEKEEPING:
            commits = [each for each in delta.history(50) if each.get("operation") not in _HOUSEKEEPING] or commits
        written_at = datetime.fromtimestamp(commits[0]["timestamp"] // 1000, UTC)
        return Summary(delta.count(), delta.version(), written_at)

    def files(self, table: Table) -> list[str]:
        """The Parquet files that hold the rows now. They are the whole truth: there are no deletion vectors."""
        delta = self._open(table)
        if delta.protocol().min_reader_version > 1:
            raise FinlakeError(f"{table.name} was given Delta features that DuckDB would misread; use --engine spark")
        return _paths(delta)

    def file_names(self, table: Table) -> set[str]:
        """Within the table's folder, which may be a link to another disk."""
        return {path.rpartition("/")[2] for path in self.files(table)}

    def read(self, spark: SparkSession, table: Table, through_log: bool = False) -> DataFrame:
        """The table's rows, or none if it was never built."""
        from pyspark.sql.types import StructType

        if not (opened := self._look(table)):
            return self.empty(spark, table)
        delta = opened.delta
        is_plain = delta.protocol().min_reader_version == 1 and not delta.metadata().partition_columns
        if through_log or not is_plain or len(paths := _paths(delta)) > _FEW_FILES:
            return spark.read.format("delta").option("versionAsOf", delta.version()).load(self._path(table))
        # Spark takes seconds to replay a log, which pays only if that lets it skip many files.
        plain = spark.read.schema(StructType.fromJson(json.loads(delta.schema().to_json())))
        return plain.parquet(*(spark_path(place(path)) for path in paths)) if paths else self.empty(spark, table)

    def empty(self, spark: SparkSession, table: Table) -> DataFrame:
        from pyspark.sql.types import StructType

        return spark.createDataFrame([], StructType.fromJson(struct(table.columns))).limit(0)

    def create(self, table: Table) -> None:
        if not self.exists(table):
            deltalake.DeltaTable.create(
                str(self.root / table.name),
                deltalake.Schema.from_json(json.dumps(struct(table.columns))),
                name=table.name,
                description=table.row,
                configuration={_FORMAT_PROPERTY: str(FORMAT_VERSION)},
                storage_options=self._options(),
                raise_if_key_not_exists=False,
            )

    def append(self, table: Table, rows: DataFrame) -> None:
        self._write(table, rows.select(*table.names), "append")

    def overwrite(self, table: Table, rows: DataFrame) -> None:
        self._write(table, rows.select(*table.names), "overwrite")

    def replace(self, table: Table, rows: DataFrame, keys: DataFrame, within: tuple[str, str] | None = None) -> None:
        """In one commit, delete the rows that match a row of `keys`, and add `rows`.

        `within` gives the least and greatest `doc_id` in `keys`, so that other files are not read.
        """
        from delta.tables import DeltaTable
        from pyspark.sql import functions as F

        doomed = keys.distinct().select(*(F.col(name).alias(f"old_{name}") for name in keys.columns))
        changes = rows.select(*table.names).unionByName(
            doomed.withColumn("is_old", F.lit(True)), allowMissingColumns=True
        )
        matches: Column = F.col("change.is_old") & (F.col("target.doc_id").between(*within) if within else F.lit(True))
        for name in keys.columns:
            matches &= F.col(f"target.{name}").eqNullSafe(F.col(f"change.old_{name}"))
        with self._committing(table, rows.sparkSession):
            (
                DeltaTable.forPath(rows.sparkSession, self._path(table))
                .alias("target")
                .merge(changes.alias("change"), matches)
                .whenMatchedDelete()
                .whenNotMatchedInsert("change.is_old IS NULL", {name: f"change.{name}" for name in table.names})
                .execute()
            )

    def compact(self, spark: SparkSession, table: Table, small: int, large: int) -> None:
        """Join the files of less than `small` bytes into files of up to `large`."""
        from delta.tables import DeltaTable

        options = {
            "spark.databricks.delta.optimize.minFileSize": str(small),
            "spark.databricks.delta.optimize.maxFileSize": str(large),
            "spark.databricks.delta.commitInfo.userMetadata": _SAME_ROWS + self.stamps(table)[0].partition("@")[2],
        }
        with self._committing(table, spark):
            try:
                for name, value in options.items():
                    spark.conf.set(name, value)
                DeltaTable.forPath(spark, self._path(table)).optimize().executeCompaction()
            finally:
                for name in options:
                    spark.conf.unset(name)

    def files_dropped_since(self, table: Table, time: datetime) -> set[str]:
        """The names of the files that a version of that time or later has, and the present one lacks."""
        recent = (commit.path.read_bytes() for commit in self._commits(table) if commit.modified >= time)
        actions = (json.loads(line) for commit in recent for line in commit.splitlines() if line)
        return {unquote(action["remove"]["path"]) for action in actions if "remove" in action}

    def read_small(self, table: Table) -> list[dict[str, Any]]:
        """For a table that does not grow with the corpus."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        paths = self.files(table) if self.exists(table) else []
        files = (pq.ParquetFile(pa.BufferReader(place(path).read_bytes())) for path in paths)
        return [row for file in files for row in file.read().to_pylist()]

    def overwrite_small(self, table: Table, rows: list[dict[str, Any]]) -> None:
        import pyarrow as pa

        self.create(table)
        delta = self._open(table)
        del self._opened[table.name]  # the write moves it on
        with self.lock.guarding():
            typed = pa.Table.from_pylist(rows, pa.schema(delta.schema().to_arrow()))
            deltalake.write_deltalake(delta, typed, mode="overwrite")

    def staging_folder(self) -> AnyPath:
        return self._staging / uuid.uuid4().hex

    def stage(self, rows: DataFrame) -> DataFrame:
        """Compute rows once, onto the lake's storage, so that checks and commits all see the same ones."""
        folder = spark_path(self.staging_folder())
        rows.write.parquet(folder)
        return rows.sparkSession.read.schema(rows.schema).parquet(folder)

    def unstage(self, staged: DataFrame) -> None:
        for name in {uri.split("/")[-2] for uri in staged.inputFiles()}:
            remove_folder(self._staging / name)

    def clear_staging(self) -> None:
        with self.lock.guarding():
            remove_folder(self._staging)

    def _write(self, table: Table, rows: DataFrame, mode: Literal["append", "overwrite"]) -> None:
        """Spark's commit takes over a second however few the rows, and that of delta-rs a few hundredths."""
        with self._committing(table, rows.sparkSession):
            delta = self._open(table)
            if not (_is_as_created(delta) and self._is_small(rows)):
                rows.write.format("delta").mode(mode).save(self._path(table))
                return
            import pyarrow as pa
            import pyarrow.parquet as pq

            # Through files and in batches, since few bytes of Parquet can stand for many in memory.
            folder, schema = self.staging_folder(), pa.schema(delta.schema().to_arrow())
            rows.write.parquet(spark_path(folder))
            files = (pq.ParquetFile(each.path) for each in files_under(folder) if each.path.suffix == ".parquet")
            batches = (batch.cast(schema) for file in files for batch in file.iter_batches(_BATCH_ROWS))
            del self._opened[table.name]  # the write moves it on
            deltalake.write_deltalake(delta, pa.RecordBatchReader.from_batches(schema, batches), mode=mode)
            remove_folder(folder)

    def _is_small(self, rows: DataFrame) -> bool:
        """Only on a disk: on S3, a commit must be one that can be cancelled when the lease runs short."""
        if not isinstance(self.root, Path) or not (uris := rows.inputFiles()):
            return False
        paths = [Path(unquote(urlparse(uri).path)) for uri in uris]
        return all(path.is_file() for path in paths) and sum(path.stat().st_size for path in paths) <= _FEW_BYTES

    @contextmanager
    def _committing(self, table: Table, spark: SparkSession) -> Iterator[None]:
        """A write can take longer than a lease, and must not end after that is lost."""
        context, tag = spark.sparkContext, uuid.uuid4().hex
        with self.lock.guarding(lambda: context.cancelJobsWithTag(tag)):
            self.create(table)
            context.addJobTag(tag)
            yield
            context.removeJobTag(tag)

    def _path(self, table: Table) -> str:
        return spark_path(self.root / table.name)

    def _options(self) -> dict[str, str] | None:
        return None if isinstance(self.root, Path) else s3.delta_options()

    def _commits(self, table: Table) -> list[Entry]:
        return [
            each for each in files_under(self.root / table.name / "_delta_log") if _COMMIT.fullmatch(each.path.name)
        ]

    def _open(self, table: Table) -> deltalake.DeltaTable:
        if not (opened := self._look(table)):
            raise FinlakeError(f"the lake {self.root} has no {table.name} yet")
        return opened.delta

    def _look(self, table: Table) -> _Opened | None:
        if not (commits := self._commits(table)):
            return None
        opened = self._opened.get(table.name)
        if opened and opened.last_commit == commits[-1] and opened.options == self._options():
            return opened
        delta = deltalake.DeltaTable(str(self.root / table.name), storage_options=self._options())
        stored = delta.metadata().configuration.get(_FORMAT_PROPERTY)
        if stored is None:
            raise FinlakeError(
                f"{self.root / table.name} is a Delta table that finlake did not make; use another folder"
            )
        if int(stored) > FORMAT_VERSION:
            raise FinlakeError(f"{table.name} has format {stored}, from a newer finlake; upgrade to open this lake")
        self._opened[table.name] = _Opened(commits[-1], self._options(), delta)
        return self._opened[table.name]


def write_delta(rows: DataFrame, folder: AnyPath, partition_by: Sequence[str]) -> None:
    """A new table outside the lake."""
    rows.write.format("delta").partitionBy(*partition_by).save(spark_path(folder))


def _is_as_created(delta: deltalake.DeltaTable) -> bool:
    """What users have since added to a table, such as a change feed, is for Spark to honour."""
    protocol = delta.protocol()
    return (protocol.min_reader_version, protocol.min_writer_version) == (
        1,
        2,
    ) and not delta.metadata().partition_columns


def _changed_version(commit: dict[str, Any]) -> int | None:
    if commit.get("operation") not in _HOUSEKEEPING:
        return int(commit["version"])
    note = commit.get("userMetadata") or ""
    return int(note.removeprefix(_SAME_ROWS)) if note.startswith(_SAME_ROWS) else None


def _paths(delta: deltalake.DeltaTable) -> list[str]:
    return [unquote(uri.removeprefix("file://")) for uri in delta.file_uris()]
