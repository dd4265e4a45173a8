"""Changing a table's rows. Each function makes one commit.

Spark writes the files, and delta-rs names them in the log, which takes a few hundredths of a second where Spark's own
commit takes seconds. What users have added to a table, such as a change feed or a column, is left to Spark to honour.
"""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

import deltalake
from deltalake.transaction import CommitProperties, RemoveAction

from finlake.schemas.table import Table, struct
from finlake.store.changes import Change
from finlake.store.data_files import DataFile
from finlake.store.layout import FILE_BYTES, SMALL_BYTES, write_files
from finlake.store.log import SAME_ROWS
from finlake.store.paths import AnyPath, spark_path
from finlake.store.tables import Store, read_schema

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession

_NOTE_OPTION = "spark.databricks.delta.commitInfo.userMetadata"
_SPARK_COMMITS = threading.Lock()
"""The options of a commit are those of the whole Spark session."""


def append(store: Store, table: Table, rows: DataFrame, change: Change | None = None) -> None:
    """`change` says what is new. Without it, the jobs that read the table go through all of their documents again."""
    store.create(table)
    if store.is_plain(table):
        _exchange(store, table, [], rows, _note(change))
    else:
        _save(store, table, rows, "append", _note(change))


def overwrite(store: Store, table: Table, rows: DataFrame) -> None:
    store.create(table)
    if store.is_plain(table):
        _exchange(store, table, store.data_files(table), rows, "")
    else:
        _save(store, table, rows, "overwrite", "")


def replace(
    store: Store,
    table: Table,
    rows: DataFrame,
    keys: DataFrame,
    among: Sequence[DataFile] | None = None,
    change: Change | None = None,
) -> None:
    """Delete the rows that match a row of `keys`, and add `rows`. If files are given, no other holds such a row."""
    from pyspark.sql import functions as F

    store.create(table)
    if not store.is_plain(table):
        _merge(store, table, rows, keys, _note(change))
        return
    spark, files = rows.sparkSession, store.data_files(table) if among is None else among
    doomed = keys.toDF(*(f"old_{name}" for name in keys.columns))
    is_doomed = [F.col(name).eqNullSafe(F.col(f"old_{name}")) for name in keys.columns]
    if len(files) > 1:
        stored = store.read(spark, table, files, with_day=True).select(*keys.columns, "_metadata.file_name")
        hit = {name for (name,) in stored.join(doomed, is_doomed, "left_semi").select("file_name").distinct().collect()}
        files = [each for each in files if each.name in hit]
    kept = store.read(spark, table, files, with_day=True).join(doomed, is_doomed, "left_anti")
    _exchange(store, table, files, kept.unionByName(rows.select(*table.stored_names)), _note(change))


def clear(store: Store, spark: SparkSession, table: Table, column: str, condition: Column) -> None:
    """Set a column to NULL in the rows that meet the condition."""
    from delta.tables import DeltaTable

    if not store.read(spark, table).where(condition).isEmpty():
        with _by_spark(store, table, spark, "") as path:
            DeltaTable.forPath(spark, path).update(condition, {column: "NULL"})


def amend(store: Store, table: Table, changes: DataFrame, column: str) -> None:
    """Where a row's `column` equals `old_COLUMN` of one of the `changes`, give it that change's other values."""
    from delta.tables import DeltaTable

    values: dict[str, str | Column] = {name: f"change.{name}" for name in changes.columns if name != f"old_{column}"}
    with _by_spark(store, table, changes.sparkSession, "") as path:
        target = DeltaTable.forPath(changes.sparkSession, path).alias("target")
        matches = f"target.{column} = change.old_{column}"
        target.merge(changes.alias("change"), matches).whenMatchedUpdate(set=values).execute()


def compact(store: Store, spark: SparkSession, table: Table, files: Sequence[DataFile]) -> None:
    """Write these files again, joined and in order of time. No row changes, and so the table version stays."""
    note = SAME_ROWS + store.table_versions(table)[0].partition("@")[2]
    if store.is_plain(table):
        _exchange(store, table, files, store.read(spark, table, files, with_day=True), note)
        return
    from delta.tables import DeltaTable

    sizes = {"minFileSize": SMALL_BYTES, "maxFileSize": FILE_BYTES}
    options = {f"spark.databricks.delta.optimize.{name}": str(size) for name, size in sizes.items()}
    with _by_spark(store, table, spark, note, **options) as path:
        DeltaTable.forPath(spark, path).optimize().executeCompaction()


def reshape(store: Store, spark: SparkSession, table: Table) -> None:
    """Give the table its declared columns. A derived table whose rows conflict with them is emptied."""
    changed = store.difference(table)
    if not (changed.widened or changed.lost or changed.conflicting):  # then no file is rewritten
        _add_columns(store, table)
        return
    from pyspark.sql.types import StructType

    stored = StructType.fromJson(store.schema(table))
    users = [each for each in stored if each.name not in (*table.stored_names, *changed.lost)]
    with _by_spark(store, table, spark, "") as path:
        if changed.conflicting and not table.filled_by:
            rows = store.empty(spark, table, with_day=True)
        else:
            rows = spark.read.format("delta").load(path).to(StructType([*read_schema(table.stored_columns), *users]))
        rows.write.format("delta").mode("overwrite").option("overwriteSchema", True).save(path)
    if table.time_column and store.is_plain(table) and (files := store.data_files(table)):
        compact(store, spark, table, files)


def _add_columns(store: Store, table: Table) -> None:
    """Those that are declared but not stored."""
    if gained := store.difference(table).gained:
        with store.altering(table) as delta:
            delta.alter.add_columns(deltalake.Schema.from_json(json.dumps(struct(gained))).fields)


def overwrite_small(store: Store, table: Table, rows: list[dict[str, Any]]) -> None:
    """For a table that does not grow with the corpus. It needs no JVM."""
    import pyarrow as pa

    store.create(table)
    _add_columns(store, table)  # the lake may not have been migrated, as that needs a JVM
    with store.altering(table) as delta:
        deltalake.write_deltalake(
            delta, pa.Table.from_pylist(rows, pa.schema(delta.schema().to_arrow())), mode="overwrite"
        )


def write_delta(rows: DataFrame, folder: AnyPath, partition_by: Sequence[str]) -> None:
    """A new table outside the lake."""
    rows.write.format("delta").partitionBy(*partition_by).save(spark_path(folder))


def _note(change: Change | None) -> str:
    return change.note if change else ""


def _exchange(store: Store, table: Table, old: Sequence[DataFile], rows: DataFrame, note: str) -> None:
    """Put files with these rows in the place of the `old` ones."""
    is_change, now = not note.startswith(SAME_ROWS), int(time.time() * 1000)
    size = max(sum(each.size for each in old), store.staged_bytes(rows))
    added = write_files(store, table, rows, size, is_change)
    removed = [RemoveAction(each.name, is_change, now, each.size, {}) for each in old]
    properties = CommitProperties({"userMetadata": note} if note else None)
    with store.altering(table) as delta:
        delta.create_write_transaction([*added, *removed], "append", delta.schema(), commit_properties=properties)
    store.traffic.count(table.name, "written", (each.size for each in added))


def _save(store: Store, table: Table, rows: DataFrame, mode: Literal["append", "overwrite"], note: str) -> None:
    with _by_spark(store, table, rows.sparkSession, note) as path:
        rows.select(*table.stored_names).write.format("delta").mode(mode).save(path)


def _merge(store: Store, table: Table, rows: DataFrame, keys: DataFrame, note: str) -> None:
    from delta.tables import DeltaTable
    from pyspark.sql import functions as F

    doomed = keys.distinct().toDF(*(f"old_{name}" for name in keys.columns)).withColumn("is_old", F.lit(True))
    changes = rows.select(*table.stored_names).unionByName(doomed, allowMissingColumns=True)
    matches: Column = F.col("change.is_old")
    for name in keys.columns:
        matches &= F.col(f"target.{name}").eqNullSafe(F.col(f"change.old_{name}"))
    with _by_spark(store, table, rows.sparkSession, note) as path:
        (
            DeltaTable.forPath(rows.sparkSession, path)
            .alias("target")
            .merge(changes.alias("change"), matches)
            .whenMatchedDelete()
            .whenNotMatchedInsert("change.is_old IS NULL", {name: f"change.{name}" for name in table.stored_names})
            .execute()
        )


@contextmanager
def _by_spark(store: Store, table: Table, spark: SparkSession, note: str, **options: str) -> Iterator[str]:
    """Gives the table's path. Spark's write can take longer than a lease, and must not end after that is lost."""
    context, tag, before = spark.sparkContext, uuid.uuid4().hex, store.file_names(table)
    options |= {_NOTE_OPTION: note} if note else {}
    with _SPARK_COMMITS, store.altering(table, lambda: context.cancelJobsWithTag(tag)):
        context.addJobTag(tag)
        try:
            for name, value in options.items():
                spark.conf.set(name, value)
            yield spark_path(store.root / table.name)
        finally:
            for name in options:
                spark.conf.unset(name)
        context.removeJobTag(tag)
    store.traffic.count(
        table.name, "written", (each.size for each in store.data_files(table) if each.name not in before)
    )
