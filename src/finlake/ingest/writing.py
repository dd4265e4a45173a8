"""Writing the rows of an ingested table, with a note of what changed for the jobs that read it."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.jobs.common.companies import company_key
from finlake.jobs.common.days import row_date, row_day
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.store import commits
from finlake.store.changes import Change, save_listing
from finlake.store.data_files import DataFile


def write_rows(
    session: Session, table: Table, new: DataFrame, keys: DataFrame | None, among: Sequence[DataFile]
) -> None:
    """Add the `new` rows, and delete those with one of the `keys`, which lie `among` these files."""
    store, old = session.store, None
    if keys is not None:
        stored = store.read(session.spark, table, among)
        old = stored.join(keys, [stored[name].eqNullSafe(keys[name]) for name in keys.columns], "left_semi")
    change = _change(session, table, new, old) if table.time else None
    if keys is None:
        commits.append(store, table, new, change)
    else:
        commits.replace(store, table, new, keys, among, change)


def _change(session: Session, table: Table, new: DataFrame, old: DataFrame | None) -> Change:
    sides = [new] if old is None else [new, old]
    days = {day for side in sides for (day,) in side.select(row_day(table)).distinct().collect()}
    if table is not DOCUMENTS or not session.store.data_files(table, days):
        return Change.of_days(days)
    first, *others = (
        side.select("doc_id", "digest", company_key().alias("company"), row_date(table)) for side in sides
    )
    for other in others:  # a document that has only moved to another file is on both sides
        first = first.union(other).groupBy(*first.columns).count().where(F.col("count") == 1)
    return save_listing(session.store, first.drop("digest", "count").distinct())[0]
