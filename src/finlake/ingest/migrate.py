"""Upgrading a lake from an earlier release's storage format, before anything else writes to it.

Each step can be repeated, and a table is marked as current only when all its steps are done. So a migration that was
killed is finished by the next command that writes. Reading a lake needs no migration.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import functions as F

from finlake.catalog.catalog import Catalog, built_in_tables
from finlake.engines.session import Session
from finlake.errors import FinlakeError
from finlake.ingest.changes import commit, decide
from finlake.ingest.format_1 import first_copies, first_versions
from finlake.ingest.settling import key_of
from finlake.runtime.progress import log, task
from finlake.schemas.copies import FILES, PLACE, copies_of
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import FORMAT_VERSION, Table
from finlake.settings.memory import remembered, save_remembered
from finlake.store.records import Record, recorded
from finlake.store.snapshots import keep_files, snapshots
from finlake.store.tables import Store


@contextmanager
def migrated(session: Session, record: Record, settings: Settings | None = None) -> Iterator[Record]:
    """Hold the writer's lock and save the run record, as `recorded` does, and migrate the lake first."""
    with recorded(session.store, record, settings):
        migrate(session)
        yield record


def migrate(session: Session) -> list[Table]:
    """Migrate the lake, and return the ingested tables that needed it. The caller must hold the writer's lock."""
    store, catalog = session.store, Catalog(built_in_tables())
    if not (due := store.unmigrated(catalog.stored)):
        return []
    for table in due:
        if conflicting := store.difference(table).conflicting:
            raise FinlakeError(f"{table.name} has another type of {', '.join(conflicting)} than any release of finlake")
    log.warning(
        "migrating the lake to format %s, which earlier releases cannot open. It is safe to stop this", FORMAT_VERSION
    )
    with task("Migrating", len(due)) as advance:
        save_remembered(store, remembered(store))
        for snapshot in snapshots(store):
            keep_files(store, snapshot)
        for table in catalog.stored:  # a derived table gets new columns from its job
            if not table.filled_by and store.exists(table) and store.format_of(table) < FORMAT_VERSION:
                store.mark_current(table)
        for table in due:
            if changed := store.difference(table):
                log.info("%s %s", table.name, changed)
                store.reshape(session.spark, table)
            if table in catalog.ingested and store.format_of(table) < 2:
                _add_copies(session, table)
            store.mark_current(table)
            advance(1)
    log.info("migrated %s", ", ".join(table.name for table in due))
    return due


def _add_copies(session: Session, table: Table) -> None:
    """Fill the table of each source file's copy of each row. Format 1 stored only the one file that a row came from."""
    store, rows = session.store, session.read(table)
    if _is_unwritten(store, copies_of(table)):
        store.append(copies_of(table), first_copies(table, rows, store.summary(table).written_at))
    if table is not DOCUMENTS:
        return
    if _is_unwritten(store, FILES):
        store.append(FILES, first_versions(rows))
    # A lake of format 1 could also hold a document twice, which made every run fail.
    twice = rows.groupBy("doc_id").count().where("count > 1").select(key_of(table))
    if not twice.isEmpty():
        nothing = (F.lit(None).cast("string").alias(name) for name in (*PLACE, "withdrawn"))
        commit(session, decide(session, table, withdrawals=store.stage(twice.select("key", *nothing))))


def _is_unwritten(store: Store, table: Table) -> bool:
    return not store.exists(table) or store.summary(table).version == 0
