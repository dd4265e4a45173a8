"""Registering the lake's tables in a Spark catalog. No data is moved, and column comments come from Delta's log."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

from finlake.errors import FinlakeError, UsageError
from finlake.schemas.table import Table
from finlake.store.paths import spark_path
from finlake.store.tables import Store

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def statements(store: Store, database: str) -> list[str]:
    tables = _built(store, database)
    return [
        f"CREATE DATABASE IF NOT EXISTS {_quoted(database)}",
        *(_creation(store, database, each) for each in tables),
    ]


def register(spark: SparkSession, store: Store, database: str) -> list[str]:
    """Register the tables and return their full names. If another table has one of the names, none is registered."""
    tables = _built(store, database)
    spark.sql(statements(store, database)[0])
    taken = {
        row["tableName"] for row in spark.sql(f"SHOW TABLES IN {_quoted(database)}").collect() if not row["isTemporary"]
    }
    for table in (each for each in tables if each.name in taken):
        details = spark.sql(f"DESCRIBE TABLE EXTENDED {_quoted(database)}.{table.name}").collect()
        location = {row[0]: row[1] for row in details}.get("Location", "")
        here = spark_path(store.root / table.name).replace("file://", "file:")
        if here not in (location.replace("file://", "file:"), unquote(location).replace("file://", "file:")):
            raise FinlakeError(f"{database}.{table.name} is another table; drop it, or choose another database")
    for table in (each for each in tables if each.name not in taken):
        spark.sql(_creation(store, database, table))
    return [f"{database}.{table.name}" for table in tables]


def _built(store: Store, database: str) -> list[Table]:
    if not re.fullmatch(r"\w+(?:\.\w+)?", database, re.ASCII):
        raise UsageError(f"a database is named with letters, digits and underscores, unlike {database!r}")
    if not (tables := [table for table in store.catalog().tables.values() if store.exists(table)]):
        raise UsageError(f"the lake {store.root} is empty")
    return tables


def _creation(store: Store, database: str, table: Table) -> str:
    location = spark_path(store.root / table.name).replace("'", "\\'")
    return f"CREATE TABLE IF NOT EXISTS {_quoted(database)}.{table.name} USING delta LOCATION '{location}'"


def _quoted(database: str) -> str:
    return ".".join(f"`{part}`" for part in database.split("."))
