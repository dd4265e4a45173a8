"""Bringing users' files into the lake: documents, prices, companies, fundamentals and labels alike."""

from collections import Counter
from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.errors import UsageError
from finlake.ingest.absent import absent_copies, changed_documents, mark_renamed
from finlake.ingest.changes import Changes, commit, decide
from finlake.ingest.documents import CALLS
from finlake.ingest.files import Reader, list_files, offered_copies, read_files
from finlake.ingest.migrate import migrated
from finlake.ingest.rejects import INGEST, LOGGED_EXAMPLES, record_rejects
from finlake.ingest.settling import REMOVED, key_rows, same_place, table_rows, unsettled_sources
from finlake.ingest.tables import shared_tickers
from finlake.ingest.versions import new_versions, unread_files, with_history, with_other_signature
from finlake.runtime.progress import log, task
from finlake.schemas.copies import FILES, copies_of
from finlake.schemas.market import COMPANIES, FUNDAMENTALS
from finlake.schemas.sources import DOCUMENTS, REJECTS
from finlake.store.records import Record
from finlake.udfs import files

_NO_FACTS = ".none"
"""The suffix of the empty file that `finlake download` leaves for a company without XBRL facts."""
_EXAMPLES = {
    "moved": "%s of %s replaces that of %s",
    "outranked": "%s of %s gives way to other values in %s",
}


def ingest(
    session: Session, locations: Sequence[str], reader: Reader, prune: bool = False, details_table: str = ""
) -> Counter[str]:
    """Reads the new and changed files. Rows that a file no longer holds are `kept`, or with `prune` deleted.

    Returns counts of rows by what became of them (see `Verdict`), of all `files`, of those `skipped` as unchanged, and
    of those `without_calls`. The file `details_table` is not ingested, even if it lies among the others.
    """
    store, written = session.store, (reader.table, copies_of(reader.table), FILES, REJECTS)
    absolute = [files.locate(location) for location in locations]
    with migrated(session, Record(f"ingest {reader.command}")) as record:
        before = list(map(store.table_version, written))
        is_known = store.exists(FILES) and store.exists(copies_of(reader.table))
        with task("Listing files"):
            listing = _listing(session, absolute, reader, details_table)
            if not (listed := listing.count()):
                raise UsageError(f"there are no files in {', '.join(locations)}")
            unread = store.stage(_unread(session, listing, reader, prune)) if is_known else listing
            due = unread.count() if is_known else listed
        record.counts = counts = Counter(files=listed, skipped=listed - due)
        batches = -(-due // session.settings.run.batch_files)
        log.info("reading %s of %s files", f"{due:,}", f"{listed:,}")
        with task("Reading files", batches) as advance:
            for number in range(batches):
                batch = unread.where(F.pmod(F.xxhash64("source"), F.lit(batches)) == number)
                counts.update(_ingest_batch(session, batch, due, reader, prune))
                advance(1)
        record.is_idle = before == list(map(store.table_version, written))
        if reader.table is COMPANIES and due:
            _warn_of_shared_tickers(session)
    return counts


def _listing(session: Session, locations: Sequence[str], reader: Reader, details_table: str) -> DataFrame:
    if misnamed := [each for each in locations if files.storable(each) != each]:
        raise UsageError(f"the name {files.storable(misnamed[0])} is not UTF-8, and so cannot be stored; rename it")
    listing = list_files(session.spark.createDataFrame([(each,) for each in locations], "location string"), reader)
    source = F.col("source")
    is_other = source.startswith(f"{session.store.root}/") | (source == details_table) | source.endswith(_NO_FACTS)
    return session.store.stage(listing.where(~is_other))


def _unread(session: Session, listing: DataFrame, reader: Reader, prune: bool) -> DataFrame:
    """The files to read: new and changed ones, those with rejects, and those whose last ingest did not finish."""
    table, is_own = reader.table, F.col("command") == reader.command
    copies = session.read(copies_of(table))
    retries = session.read(REJECTS).where(F.col("stage") == _stage(reader)).select("source")
    retries = retries.union(unsettled_sources(table, session.read(table), copies))
    if prune:  # a file may be unchanged since an ingest that kept the rows it had lost
        retries = retries.union(with_other_signature(copies.where(is_own), listing).select("source"))
    return unread_files(listing, session.read(FILES).where(is_own), retries)


def _ingest_batch(session: Session, batch: DataFrame, due: int, reader: Reader, prune: bool) -> Counter[str]:
    """Reads the files, compares their rows with the stored copies, and commits rejects, rows and file versions."""
    store, table, has_calls = session.store, reader.table, reader.command == CALLS
    known, copies = (session.read(each).where(F.col("command") == reader.command) for each in (FILES, copies_of(table)))
    is_known = store.exists(copies_of(table)) and not copies.join(batch, "source", "left_semi").isEmpty()
    listing = with_history(batch, table, known, copies) if store.exists(copies_of(table)) else batch
    tasks = min(due, 4 * session.spark.sparkContext.defaultParallelism)
    read = store.stage(read_files(listing.repartition(tasks), reader))
    versions = store.stage(new_versions(read, known, store.summary(FILES).version + 1 if store.exists(FILES) else 0))
    offered = offered_copies(read)
    rejects = read.where(F.col("reject_reason").isNotNull()).select("source", "member", "rejected_id", "reject_reason")
    absent = None
    if is_known:
        offered, cut, absent = _against_earlier(session, reader, read, offered, copies)
        rejects = rejects.union(cut) if cut else rejects
    renamed = absent and absent.where(F.col("withdrawn").isNotNull())
    changes = decide(session, table, offered, renamed, versions, has_calls, prune)
    counts = changes.verdicts
    rejects = rejects.union(_rejected(changes)).toDF("source", "member", "doc_id", "reason")
    counts["rejected"], stage = rejects.count(), F.lit(_stage(reader)).alias("stage")
    record_rejects(session, rejects.select("*", stage), counts["rejected"], batch.select("source", stage))
    commit(session, changes)
    if absent:
        kept = absent.where(F.col("withdrawn").isNull())
        if prune:
            # A file with a fault drops nothing: the row that is missing from it may be the one that failed.
            faulty = rejects.select("source").union(read.where("has_lost_end").select("source"))
            dropped = kept.join(faulty, "source", "left_anti").withColumn("withdrawn", F.lit(REMOVED))
            commit(session, pruned := decide(session, table, withdrawals=dropped, has_calls=has_calls))
            counts.update(pruned.verdicts)
            kept = kept.join(faulty, "source", "left_semi")
        counts["kept"] += kept.count()
    if not versions.isEmpty():  # this comes last, since a file in FILES is skipped by the next ingest
        store.append(FILES, versions)
    counts.update(_remarks(batch, read, changes, has_calls))
    store.unstage(read)
    store.unstage(changes.rows)
    return counts


def _against_earlier(
    session: Session, reader: Reader, read: DataFrame, offered: DataFrame, copies: DataFrame
) -> tuple[DataFrame, DataFrame | None, DataFrame | None]:
    """Returns the offered copies that are not cut off, rejects for the others, and stored copies no longer offered."""
    store, table, cut = session.store, reader.table, None
    absent = absent_copies(table, read, offered, copies)
    if absent.isEmpty():
        return offered, None, None
    successors = offered
    if table is DOCUMENTS:
        related = store.stage(changed_documents(offered, absent, copies, session.read(DOCUMENTS)))
        cut = related.where(F.col("reject_reason").isNotNull())
        offered = offered.alias("one").join(cut.alias("other"), same_place("doc_id"), "left_anti")
        lost = offered.where("has_lost_end").alias("other")
        successors = offered.select(*related.columns).union(related).alias("one")
        successors = successors.join(lost, same_place("doc_id"), "left_anti")
        cut = cut.select("source", "member", "doc_id", "reject_reason")
    return offered, cut, store.stage(mark_renamed(table, absent, read, successors))


def _rejected(changes: Changes) -> DataFrame:
    rows = key_rows(changes.rows.where("verdict = 'rejected'"), changes.table, "source", "member", "reason")
    return rows.select("source", "member", "doc_id" if changes.table is DOCUMENTS else F.lit(None), "reason")


def _remarks(batch: DataFrame, read: DataFrame, changes: Changes, has_calls: bool) -> Counter[str]:
    """Logs examples of conflicts and warnings, and returns the further counts that the command reports."""
    counts, rows = Counter[str](), changes.rows
    for verdict, sentence in _EXAMPLES.items():
        examples = rows.where(F.col("verdict") == verdict).select("key", "source", "reason").orderBy("key", "source")
        for row in examples.take(LOGGED_EXAMPLES) if changes.verdicts[verdict] else ():
            log.warning(sentence, row.key, row.source, row.reason)
    if changes.table is FUNDAMENTALS and changes.steps["insert_row"]:
        new = table_rows(rows.where("verdict IN ('added', 'replaced', 'moved')"), FUNDAMENTALS)
        counts["assumed_lag"] = new.where("available_basis = 'assumed_lag'").count()
    if changes.table is DOCUMENTS:
        warned = read.where(F.col("warning").isNotNull()).select("doc_id", "source", "member", "warning")
        for row in warned.take(LOGGED_EXAMPLES):
            log.warning("%s in %s: %s", row.doc_id, " ".join(filter(None, [row.source, row.member])), row.warning)
            counts["warned"] += 1
    if has_calls:
        counts["without_calls"] = batch.join(read.where(F.col("has_end").isNull()), "source", "left_anti").count()
    return counts


def _stage(reader: Reader) -> str:
    """The `stage` in `rejects`. One file may be ingested as both prices and companies, each with its own rejects."""
    return INGEST if reader.table is DOCUMENTS else f"{INGEST} {reader.command}"


def _warn_of_shared_tickers(session: Session) -> None:
    if shared := shared_tickers(session.read(COMPANIES)).orderBy("ticker").take(10):
        advice = "Say when each company had the ticker, in columns or with --valid-from and --valid-to"
        log.warning("these tickers lead to two companies at once: %s. %s", ", ".join(r.ticker for r in shared), advice)
