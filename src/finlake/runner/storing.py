"""Storing a job's rows: only those that differ from the stored ones, and with a note of which they were."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.ingest.rejects import may_have_rejects, record_rejects
from finlake.jobs.common.days import row_date
from finlake.runner.backlog import days_of
from finlake.runner.batches import Batch
from finlake.runner.checks import changed_documents
from finlake.runner.inputs import files_in, rows_in
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.days import Days
from finlake.schemas.sources import DOCUMENTS, REJECTS
from finlake.schemas.table import AVAILABLE_ON, Table
from finlake.store import commits
from finlake.store.changes import Change, drop_listing, is_lost, listed_documents, save_listing
from finlake.store.data_files import DataFile, on_days


def days_of_documents(session: Session, batch: Batch | None) -> DataFrame:
    """Each `doc_id` of the batch that the lake has, with its `available_on`."""
    documents = rows_in(session, DOCUMENTS, batch) if batch else session.read(DOCUMENTS)
    return documents.select("doc_id", row_date(DOCUMENTS))


def store_rows(session: Session, table: Table, rows: DataFrame, count: int, batch: Batch | None) -> int | None:
    """Make `rows` the table's only ones for the batch, or at all. Returns how many it wrote, or None for no commit."""
    store, files = session.store, files_in(session, table, batch)
    if not files and not count:
        return None
    if not files and batch and batch.is_whole:
        commits.append(store, table, rows, Change.of_days(batch.days))
        return count
    stored = rows_in(session, table, batch) if batch else session.read(table, with_day=True)
    return _store_differences(session, table, stored, rows, files)


def drop_departed(session: Session, table: Table, days: Days) -> None:
    """Delete the rows of documents that have left these days, so that one which has moved is never there twice."""
    if files := session.store.data_files(table, days):
        stored = session.read(table, days, with_day=True).withColumn("day", row_date(table))
        present = session.read(DOCUMENTS, days).select(
            F.col("doc_id").alias("id"), row_date(DOCUMENTS).alias("own_day")
        )
        is_present = (F.col("doc_id") == F.col("id")) & F.col("day").eqNullSafe(F.col("own_day"))
        nothing = session.store.empty(session.spark, table, with_day=True)
        _store_differences(session, table, stored.join(present, is_present, "left_anti"), nothing, files)


def set_rejects_aside(session: Session, table: Table, rows: DataFrame, count: int, batch: Batch | None) -> DataFrame:
    """Gives the good rows."""
    if REJECT_REASON.name not in rows.columns:
        return rows
    reason, stage = F.col(REJECT_REASON.name), F.lit(table.name).alias("stage")
    if count or may_have_rejects(session.store, table.name):
        sources = session.read(DOCUMENTS, batch.days if batch else None).select("doc_id", "source", "member")
        rejects = rows.where(reason.isNotNull()).select("doc_id", stage, reason.alias("reason"))
        # A document that has left the batch's days may have been rejected on its new one.
        present = days_of_documents(session, batch).select("doc_id", stage)
        attempted = present if batch else session.spark.range(1).select(stage)
        record_rejects(session, rejects.join(sources, "doc_id", "inner"), count, attempted)
    return rows.where(reason.isNull())


def drop_orphaned_rejects(session: Session, table: Table, changes: Sequence[Change] | None) -> None:
    """Delete the table's rejects of documents that have gone with these changes to `documents`, or with any."""
    store = session.store
    if not may_have_rejects(store, table.name) or (changes is not None and not any(each.listing for each in changes)):
        return
    own, days = session.read(REJECTS).where(F.col("stage") == table.name).select("doc_id", "stage"), None
    if changes is not None and not any(is_lost(store, each) for each in changes):
        own, days = own.join(listed_documents(session.spark, store, changes), "doc_id", "left_semi"), days_of(changes)
    gone = store.stage(own.join(session.read(DOCUMENTS, days), "doc_id", "left_anti"))
    record_rejects(session, store.empty(session.spark, REJECTS), 0, gone)


def _store_differences(
    session: Session, table: Table, stored: DataFrame, rows: DataFrame, files: Sequence[DataFile]
) -> int | None:
    store, owner = session.store, ["doc_id"] * table.is_by_document + [table.time_column]
    differing = changed_documents(table, owner, stored, rows).withColumn(AVAILABLE_ON.name, row_date(table))
    change, changed, totals = save_listing(store, differing, F.max("is_stored"), F.sum("rows"))
    if not change.days:
        drop_listing(store, str(change.listing))
        return None
    keys = changed.select(*owner)
    renamed = F.broadcast(keys.toDF(*(f"changed_{name}" for name in owner)))
    new = rows.join(renamed, [F.col(name).eqNullSafe(F.col(f"changed_{name}")) for name in owner], "left_semi")
    if replaced := {day for day, (is_stored, _) in totals.items() if is_stored}:
        commits.replace(store, table, new, keys, on_days(files, table.time_column, replaced), change)
    else:
        commits.append(store, table, new, change)
    return int(sum(count for _, count in totals.values()))
