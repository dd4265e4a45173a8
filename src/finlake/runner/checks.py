"""Counts, key checks and checksums of a job's rows, which the runner computes before it commits them."""

from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.errors import FinlakeError
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.table import Table

_EXACT_TIMES = {"timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"}


class Checked(NamedTuple):
    good: int
    rejected: int
    checksum: str
    """The checksum of the good rows, if `with_checksum` was set."""


def is_not_rejected(rows: DataFrame) -> Column:
    return F.col(REJECT_REASON.name).isNull() if REJECT_REASON.name in rows.columns else F.lit(True)


def check(table: Table, rows: DataFrame, with_checksum: bool = False) -> Checked:
    """Count the good and the rejected rows. A duplicate key is a bug in the job, and stops the run."""
    is_good = is_not_rejected(rows)
    keys = F.count_distinct(F.when(is_good, F.struct(*table.key)))
    hashes = F.sum(F.when(is_good, _hash(table.names))) if with_checksum else F.lit(None)
    [(good, bad, distinct, total)] = rows.agg(F.count_if(is_good), F.count_if(~is_good), keys, hashes).collect()
    if distinct != good:
        raise FinlakeError(
            f"the job for {table.name} gave several rows for one {', '.join(table.key)}; they were not stored"
        )
    return Checked(good, bad, str(total))


def changed_documents(table: Table, owner: list[str], stored: DataFrame, rows: DataFrame) -> DataFrame:
    """Each value of the `owner` columns whose rows differ, with its number of new `rows` and whether it `is_stored`."""
    old, new = (
        each.select(*owner, F.lit(sign).alias("sign"), (_hash(table.names, _EXACT_TIMES) * sign).alias("hash"))
        for each, sign in ((stored, -1), (rows, 1))
    )
    counts = (F.min("sign") < 0).alias("is_stored"), F.count_if(F.col("sign") > 0).alias("rows")
    return old.union(new).groupBy(*owner).agg(*counts, F.sum("hash").alias("gap")).where("gap != 0").drop("gap")


def checksum(rows: DataFrame) -> str | None:
    """Compute a checksum that does not depend on the order of the rows. Returns None if there are no rows."""
    [(total,)] = rows.agg(F.sum(_hash(rows.columns))).collect()
    return None if total is None else str(total)


def _hash(names: list[str], options: dict[str, str] | None = None) -> Column:
    """Hash these columns of a row as JSON, since Spark cannot hash maps and would skip NULLs."""
    return F.xxhash64(F.to_json(F.struct(*names), options)).cast("decimal(38)")
