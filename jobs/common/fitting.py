"""What the jobs that fit a model share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, spark_schema
from finlake.jobs.job import Context
from finlake.schemas.table import Table

Trainer = Callable[[pa.Table, Path], dict[str, Any] | None]
"""Saves a model in the folder, without pickle, and returns a summary for JSON, or None if there are too few rows.

It must be a dataclass whose fields hold everything but the rows that affects the model. The rows come in any order.
"""


@dataclass(frozen=True)
class Fitted:
    fingerprint: str
    """The name of the model's folder in the lake's `_models`."""
    summary: dict[str, Any]


Fit = Callable[[Trainer, DataFrame], Fitted | None]
"""Runs a trainer on Ray, or reuses the model if the same trainer was already run on the same rows.

All rows go to one worker, so the caller must limit their number.
"""


def is_available_by(cutoff: date | None, column: str = "available_at") -> Column:
    """Whether `column` is no later than the end of the day `cutoff`, in UTC. Always true without a cut-off."""
    return F.unix_seconds(column) < ((cutoff - date(1970, 1, 1)).days + 1) * 86_400 if cutoff else F.lit(True)


def last_known(column: str = "known_at") -> Column:
    """An aggregate: the latest time in `column`, or NULL if any row of the group has none."""
    return F.when(F.count(column) == F.count("*"), F.max(column))


def later(*columns: str | Column) -> Column:
    """The latest of the times in these columns, or NULL if any of them is NULL."""
    return F.when(F.size(F.array_compact(F.array(*columns))) == len(columns), F.greatest(*columns))


def last_known_of(*tables: pa.Table) -> datetime | None:
    """The latest `known_at` in these Arrow tables, or None if any row has none."""
    times = [time for table in tables for time in table["known_at"].unique().to_pylist()]
    return None if None in times else max(times, default=None)


def spread_over_firms(rows: DataFrame, count: int, seed: int) -> DataFrame:
    """Sample at most `count` documents, taking one from every `firm` before a second from any."""
    draw = F.xxhash64("doc_id", F.lit(seed))
    turn = F.row_number().over(Window.partitionBy("firm").orderBy(draw, "doc_id"))
    drawn = rows.select("doc_id", turn.alias("turn")).orderBy("turn", draw, "doc_id").limit(count)
    return rows.join(drawn, "doc_id", "left_semi")


def model_rows(context: Context, table: Table, models: Iterable[tuple[Fitted | None, list[Row]]]) -> DataFrame:
    """Build the rows of `table` for fitted models, adding each model's summary and `fingerprint`."""
    rows = [
        fitted.summary | row | {"fingerprint": fitted.fingerprint} for fitted, own in models if fitted for row in own
    ]
    return rows_of(context, table, rows)


def rows_of(context: Context, table: Table, rows: Iterable[Row] = ()) -> DataFrame:
    """A few rows of the table. Columns that a row lacks are NULL."""
    cells = [[row.get(name) for name in table.names] for row in rows]
    return context.spark.createDataFrame(cells, spark_schema(table.columns))
