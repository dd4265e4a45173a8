"""Bringing users' files into `documents`."""

import re
from collections import Counter
from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.errors import UsageError
from finlake.jobs.ingest.changes import INGEST, rows_to_store, unread_files, verdicts
from finlake.jobs.ingest.copies import candidates, copies_among, without_copies
from finlake.jobs.ingest.files import Reader, list_files, read_files
from finlake.progress import log, task
from finlake.runner.records import Record, recorded
from finlake.runner.rejects import record_rejects
from finlake.schemas.sources import DOCUMENTS, REJECTS
from finlake.udfs import files

_REWRITTEN = ("replaced", "moved", "restamped")
_DELETED = ("removed", "superseded", *_REWRITTEN)
_WARNINGS = 5
_MANY = 1000


def ingest(
    session: Session, locations: Sequence[str], reader: Reader, append: bool = False, beside: str = ""
) -> Counter[str]:
    """Counts of documents by verdict, and of the `files` named, those `skipped` as unchanged and those `barren`.

    `beside` is a side table, which may lie among the files and is not one of them.
    """
    store = session.store
    absolute = [files.locate(location) for location in locations]
    with recorded(store, Record("ingest " + re.split("[^a-z]", reader.name)[0])) as record:
        with task("Listing files"):
            listing = staged_listing(session, absolute, reader.name, beside)
            unread = store.stage(unread_files(listing, session.read(DOCUMENTS), session.read(REJECTS)))
            listed, due = listing.count(), unread.count()
        if not listed:
            raise UsageError(f"there are no files in {', '.join(locations)}")
        record.counts = counts = Counter(files=listed, skipped=listed - due)
        batches = -(-due // session.settings.run.batch_files)
        log.info("reading %s of %s files", f"{due:,}", f"{listed:,}")
        with task("Reading files", batches) as advance:
            for number in range(batches):
                batch = unread.where(F.pmod(F.xxhash64("source"), F.lit(batches)) == number)
                tasks = min(due, 2 * session.spark.sparkContext.defaultParallelism)
                counts.update(_ingest_batch(session, batch.repartition(tasks), listing, reader, append))
                advance(1)
    return counts


def staged_listing(session: Session, locations: Sequence[str], reader_name: str, beside: str = "") -> DataFrame:
    listing = list_files(session.spark.createDataFrame([(each,) for each in locations], "location string"), reader_name)
    source = F.col("source")
    return session.store.stage(listing.where(~source.startswith(f"{session.store.root}/") & (source != beside)))


def _ingest_batch(session: Session, batch: DataFrame, listing: DataFrame, reader: Reader, append: bool) -> Counter[str]:
    store, verdict = session.store, F.col("verdict")
    read = store.stage(read_files(batch, reader))
    judged = store.stage(verdicts(read, session.read(DOCUMENTS), listing, append))
    if reader.has_calls:
        judged = _without_copies(session, judged, read)
    counts = Counter({row.verdict: row["count"] for row in judged.groupBy("verdict").count().collect()})
    if reader.has_calls:
        counts["barren"] = batch.join(read, "source", "left_anti").count()
    # Rejects go first: once its documents are stored, a file counts as read.
    stage = F.lit(INGEST).alias("stage")
    rejects = judged.where(verdict == "rejected").select("*", stage)
    record_rejects(session, rejects, counts["rejected"], batch.select("source", stage))
    rows = rows_to_store(read, judged.where(verdict.isin("added", *_REWRITTEN)))
    if counts["added"] >= _MANY:  # a job's batch is a range of ids, and would otherwise read every document
        rows = rows.repartitionByRange("doc_id").sortWithinPartitions("doc_id")
    if any(counts[name] for name in _DELETED):
        store.replace(DOCUMENTS, rows, judged.where(verdict.isin(*_DELETED)).select("doc_id"))
    elif counts["added"]:
        store.append(DOCUMENTS, rows)
    warned = read.where(F.col("warning").isNotNull()).select("doc_id", "source", "member", "warning")
    for row in warned.take(_WARNINGS):
        log.warning("%s in %s: %s", row.doc_id, " ".join(filter(None, [row.source, row.member])), row.warning)
        counts["warned"] += 1
    store.unstage(read)
    return counts


def _without_copies(session: Session, judged: DataFrame, read: DataFrame) -> DataFrame:
    store = session.store
    copies = store.stage(copies_among(store.stage(candidates(judged, read, session.read(DOCUMENTS)))))
    shown = copies.orderBy("source", "doc_id").take(_WARNINGS)
    for row in shown:
        log.info("%s in %s is left out, as the same call as %s", row.doc_id, row.source, row.copy_of)
    return store.stage(without_copies(judged, copies)) if shown else judged
