"""Counts, key checks and checksums of a job's rows, which the runner computes before it commits them."""

from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.errors import FinlakeError
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.table import Table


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


def changed_documents(table: Table, stored: DataFrame, rows: DataFrame) -> DataFrame:
    """Return each `doc_id` whose new rows differ from its stored rows, with `is_stored` if it has stored rows."""
    old, new = (
        each.select("doc_id", F.lit(each is stored).alias("is_stored"), (_hash(table.names) * sign).alias("hash"))
        for each, sign in ((stored, -1), (rows, 1))
    )
    both = old.union(new).groupBy("doc_id").agg(F.bool_or("is_stored").alias("is_stored"), F.sum("hash").alias("gap"))
    return both.where(F.col("gap") != 0).drop("gap")


def checksum(rows: DataFrame) -> str | None:
    """Compute a checksum that does not depend on the order of the rows. Returns None if there are no rows."""
    [(total,)] = rows.agg(F.sum(_hash(rows.columns))).collect()
    return None if total is None else str(total)


def _hash(names: list[str]) -> Column:
    """Hash these columns of a row as JSON, since Spark cannot hash maps and would skip NULLs."""
    return F.xxhash64(F.to_json(F.struct(*names))).cast("decimal(38)")
