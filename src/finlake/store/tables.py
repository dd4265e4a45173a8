"""The lake's tables.

delta-rs answers questions about tables and creates them, without a JVM. Spark reads and writes their rows.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote, urlparse

import deltalake

from finlake.catalog.catalog import Catalog, built_in_tables
from finlake.errors import FinlakeError
from finlake.schemas.evolution import Difference, difference
from finlake.schemas.features import FEATURES
from finlake.schemas.table import FORMAT_VERSION, NAME, Table, columns_in, struct
from finlake.store import s3
from finlake.store.locks import FileLock, Lease
from finlake.store.log import SAME_ROWS, Log
from finlake.store.paths import AnyPath, files_under, place, remove_folder, spark_folder, spark_path

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession
    from pyspark.sql.types import StructType

_FORMAT_PROPERTY = "finlake.formatVersion"
_DEFINITION_PROPERTY = "finlake.definition"
_PROPERTIES = {_FORMAT_PROPERTY: str(FORMAT_VERSION), "delta.enableExpiredLogCleanup": "false"}
"""Delta would forget versions after 30 days. `maintain` shortens the log instead, and knows how long to keep them."""
_RETENTION_PROPERTY, _USUAL_RETENTION = "delta.deletedFileRetentionDuration", "interval 7 days"
_FEW_FILES = 32
_FEW_BYTES = 2 << 20
_BATCH_ROWS = 512


@dataclass(frozen=True)
class Summary:
    rows: int
    version: int
    written_at: datetime


@dataclass
class _Opened:
    """Kept until the log grows, since on S3 each commit that is read costs a request."""

    log: Log
    options: dict[str, str] | None = field(repr=False)
    """With the keys for S3. When those are renewed, the table is opened again."""
    delta: deltalake.DeltaTable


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
        return bool(self.log(table).commits)

    def log(self, table: Table) -> Log:
        return Log(self.root / table.name)

    def catalog(self) -> Catalog:
        """The built-in tables, and those that users' jobs have written. It needs none of the users' code."""
        tables = list(filter(None, map(self.table, built_in_tables())))  # first: `exists` hides why S3 refuses a key
        folders = {each.name for each in self.root.iterdir()} if self.root.exists() else set()
        tables += filter(None, map(self.table, sorted(folders - built_in_tables().keys())))
        return Catalog({table.name: table for table in tables})

    def table(self, name: str) -> Table | None:
        """The columns of `features` and of users' tables depend on users' code, and so are taken as stored."""
        declared = built_in_tables().get(name)
        if (declared and declared is not FEATURES) or not NAME.fullmatch(name):
            return declared
        with suppress(FinlakeError, deltalake.exceptions.DeltaError):  # such as a folder that finlake did not make
            delta = self._open(Table(name, "", (), ()))
            metadata, columns = delta.metadata(), columns_in(json.loads(delta.schema().to_json()))
            if declared:
                return replace(declared, columns=columns)
            if metadata.name == name and _DEFINITION_PROPERTY in metadata.configuration:  # and so is not a copy
                return Table(name, columns=columns, **json.loads(metadata.configuration[_DEFINITION_PROPERTY]))
        return declared

    def table_version(self, table: Table) -> str | None:
        """The table's id, and its last Delta version that may have changed rows. Compacting leaves it as it is."""
        return next(iter(self.table_versions(table)), None)

    def table_versions(self, table: Table) -> list[str]:
        """The present table version and the one before."""
        opened = self._look(table)
        return [f"{opened.delta.metadata().id}@{each.version}" for each in opened.log.changes] if opened else []

    def summary(self, table: Table) -> Summary:
        """`written_at` is when the rows last changed, which a compaction leaves as it is."""
        delta = self._open(table)
        return Summary(delta.count(), delta.version(), self._opened[table.name].log.changes[0].written_at)

    def format_of(self, table: Table) -> int:
        return int(self._open(table).metadata().configuration[_FORMAT_PROPERTY])

    def unmigrated(self, tables: Iterable[Table]) -> list[Table]:
        """The ingested ones that are stored as an earlier release had them."""
        stored = (table for table in tables if table.filled_by and self.exists(table))
        return [table for table in stored if self.format_of(table) < FORMAT_VERSION or self.difference(table)]

    def difference(self, table: Table) -> Difference:
        """Between the stored columns and the declared ones."""
        return difference(json.loads(self._open(table).schema().to_json()), table)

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
        """The table's rows, or none if it was never built. They have the declared columns, whichever are stored."""
        if not (opened := self._look(table)):
            return self.empty(spark, table)
        delta = opened.delta
        if conflicting := self.difference(table).conflicting:
            raise FinlakeError(
                f"{table.name} is stored with another {', '.join(conflicting)} than this finlake reads"
                + f"; `finlake run {table.name}` builds it again" * (not table.filled_by)
            )
        is_plain = delta.protocol().min_reader_version == 1 and not delta.metadata().partition_columns
        if through_log or not is_plain or len(paths := _paths(delta)) > _FEW_FILES:
            rows = spark.read.format("delta").option("versionAsOf", delta.version()).load(self._path(table))
            return rows.to(_read_schema(table))
        # Spark takes seconds to replay a log, which pays only if that lets it skip many files.
        return self.read_files(spark, table, paths)

    def read_files(self, spark: SparkSession, table: Table, paths: Sequence[str]) -> DataFrame:
        if not paths:
            return self.empty(spark, table)
        return spark.read.schema(_read_schema(table)).parquet(*(spark_path(place(path)) for path in paths))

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
                configuration=_PROPERTIES | _definition(table),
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

        self.create(table)
        if self._is_plain(table) and self._is_small(stored := self.read(rows.sparkSession, table)):
            is_doomed = [F.col(f"target.{name}").eqNullSafe(F.col(f"doomed.{name}")) for name in keys.columns]
            whole = stored.alias("target").join(keys.alias("doomed"), is_doomed, "left_anti")
            if self._is_small(whole := whole.unionByName(rows.select(*table.names))):
                self.overwrite(table, whole)  # a MERGE takes seconds, however small the table
                return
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
            "spark.databricks.delta.commitInfo.userMetadata": SAME_ROWS
            + self.table_versions(table)[0].partition("@")[2],
        }
        with self._committing(table, spark):
            try:
                for name, value in options.items():
                    spark.conf.set(name, value)
                DeltaTable.forPath(spark, self._path(table)).optimize().executeCompaction()
            finally:
                for name in options:
                    spark.conf.unset(name)

    def reshape(self, spark: SparkSession, table: Table) -> None:
        """In one commit, give the table its declared columns. A derived table whose rows conflict is emptied."""
        changed = self.difference(table)
        if not (changed.widened or changed.lost or changed.conflicting):  # then no file is rewritten
            fields = deltalake.Schema.from_json(json.dumps(struct(changed.gained))).fields
            with self._altering(table) as delta:
                delta.alter.add_columns(fields)
            return
        from pyspark.sql.types import StructType

        stored = StructType.fromJson(json.loads(self._open(table).schema().to_json()))
        users = [each for each in stored if each.name not in (*table.names, *changed.lost)]
        if changed.conflicting and not table.filled_by:
            rows = self.empty(spark, table)
        else:
            rows = spark.read.format("delta").load(self._path(table)).to(StructType([*_read_schema(table), *users]))
        with self._committing(table, spark):
            rows.write.format("delta").mode("overwrite").option("overwriteSchema", True).save(self._path(table))

    def mark_current(self, table: Table) -> None:
        """The table has this release's format, and so earlier releases refuse it."""
        with self._altering(table) as delta:
            delta.alter.set_table_properties(_PROPERTIES, raise_if_not_exists=False)

    def define(self, table: Table) -> None:
        """Keep a user's table readable without its module, after its key or its meaning has changed."""
        if not _definition(table).items() <= self._open(table).metadata().configuration.items():
            with self._altering(table) as delta:
                delta.alter.set_table_properties(_definition(table), raise_if_not_exists=False)

    def retain(self, table: Table, days: int) -> None:
        """Tell Delta how long versions are kept. Spark reads none that is older, and its VACUUM spares the rest."""
        wanted = f"interval {days} days"
        if self._open(table).metadata().configuration.get(_RETENTION_PROPERTY, _USUAL_RETENTION) != wanted:
            with self._altering(table) as delta:
                delta.alter.set_table_properties({_RETENTION_PROPERTY: wanted})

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
        with self._altering(table) as delta:
            typed = pa.Table.from_pylist(rows, pa.schema(delta.schema().to_arrow()))
            deltalake.write_deltalake(delta, typed, mode="overwrite")

    def staging_folder(self) -> AnyPath:
        return self._staging / uuid.uuid4().hex

    def stage(self, rows: DataFrame, into: AnyPath | None = None) -> DataFrame:
        """Compute rows once, onto the lake's storage, so that checks and commits all see the same ones."""
        folder = spark_path(into or self.staging_folder())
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
            if not (self._is_plain(table) and self._is_small(rows)):
                rows.write.format("delta").mode(mode).save(self._path(table))
                return
            import pyarrow as pa
            import pyarrow.parquet as pq

            # Through files and in batches, since few bytes of Parquet can stand for many in memory.
            folder, schema = self.staging_folder(), pa.schema(delta.schema().to_arrow())
            rows.select(*schema.names).write.parquet(spark_path(folder))
            files = (pq.ParquetFile(each.path) for each in files_under(folder) if each.path.suffix == ".parquet")
            batches = (batch.cast(schema) for file in files for batch in file.iter_batches(_BATCH_ROWS))
            del self._opened[table.name]  # the write moves it on
            deltalake.write_deltalake(delta, pa.RecordBatchReader.from_batches(schema, batches), mode=mode)
            remove_folder(folder)

    def _is_plain(self, table: Table) -> bool:
        """What users have since added to a table, such as a change feed or a column, is for Spark to honour."""
        delta = self._open(table)
        versions = delta.protocol().min_reader_version, delta.protocol().min_writer_version
        names = {each.name for each in delta.schema().fields}
        return versions == (1, 2) and not delta.metadata().partition_columns and names == set(table.names)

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

    @contextmanager
    def _altering(self, table: Table) -> Iterator[deltalake.DeltaTable]:
        """For a commit by delta-rs that is over in an instant."""
        delta = self._open(table)
        del self._opened[table.name]  # the commit moves it on
        with self.lock.guarding():
            yield delta

    def _open(self, table: Table) -> deltalake.DeltaTable:
        if not (opened := self._look(table)):
            raise FinlakeError(f"the lake {self.root} has no {table.name} yet")
        return opened.delta

    def _look(self, table: Table) -> _Opened | None:
        if not (log := self.log(table)).commits:
            return None
        opened = self._opened.get(table.name)
        if opened and opened.log.commits[-1] == log.commits[-1] and opened.options == self._options():
            return opened
        delta = deltalake.DeltaTable(str(self.root / table.name), storage_options=self._options())
        stored = delta.metadata().configuration.get(_FORMAT_PROPERTY)
        if stored is None:
            raise FinlakeError(
                f"{self.root / table.name} is a Delta table that finlake did not make; use another folder"
            )
        if int(stored) > FORMAT_VERSION:
            raise FinlakeError(f"{table.name} has format {stored}, from a newer finlake; upgrade to open this lake")
        self._opened[table.name] = _Opened(log, self._options(), delta)
        return self._opened[table.name]


def write_delta(rows: DataFrame, folder: AnyPath, partition_by: Sequence[str]) -> None:
    """A new table outside the lake."""
    rows.write.format("delta").partitionBy(*partition_by).save(spark_path(folder))


def _definition(table: Table) -> dict[str, str]:
    """What a Delta schema does not say of a user's table."""
    facts = json.dumps({"row": table.row, "key": table.key, "features": table.features})
    return {} if table.filled_by or table.name in built_in_tables() else {_DEFINITION_PROPERTY: facts}


def _read_schema(table: Table) -> StructType:
    from pyspark.sql.types import StructType

    return StructType.fromJson(struct(table.columns, lenient=True))


def _paths(delta: deltalake.DeltaTable) -> list[str]:
    return [unquote(uri.removeprefix("file://")) for uri in delta.file_uris()]
