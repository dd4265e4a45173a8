"""Bringing users' files into `documents`."""

from collections import Counter
from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.errors import UsageError
from finlake.jobs.ingest.changes import INGEST, rows_to_store, unread_files, verdicts
from finlake.jobs.ingest.files import Reader, list_files, read_files
from finlake.progress import log, task
from finlake.runner.rejects import record_rejects
from finlake.schemas.sources import DOCUMENTS, REJECTS
from finlake.udfs import files

_REWRITTEN = ("replaced", "moved", "restamped")


def ingest(session: Session, locations: Sequence[str], reader: Reader, append: bool = False) -> Counter[str]:
    """Counts of documents by verdict, and of the `files` named and those `skipped` as unchanged."""
    store = session.store
    absolute = [(files.locate(location),) for location in locations]
    with store.writing():
        with task("Listing files"):
            listing = list_files(session.spark.createDataFrame(absolute, "location string"), reader)
            listing = store.stage(listing.where(~F.col("source").startswith(f"{store.root}/")))
            unread = store.stage(unread_files(listing, session.read(DOCUMENTS), session.read(REJECTS)))
            listed, due = listing.count(), unread.count()
        if not listed:
            raise UsageError(f"there are no files in {', '.join(locations)}")
        counts = Counter(files=listed, skipped=listed - due)
        batches = -(-due // session.settings.run.batch_files)
        log.info("reading %s of %s files", f"{due:,}", f"{listed:,}")
        with task("Reading files", batches) as advance:
            for number in range(batches):
                batch = unread.where(F.pmod(F.xxhash64("source"), F.lit(batches)) == number)
                tasks = min(due, 2 * session.spark.sparkContext.defaultParallelism)
                counts.update(_ingest_batch(session, batch.repartition(tasks), listing, reader, append))
                advance(1)
    return counts


def _ingest_batch(session: Session, batch: DataFrame, listing: DataFrame, reader: Reader, append: bool) -> Counter[str]:
    store, verdict = session.store, F.col("verdict")
    read = store.stage(read_files(batch, reader))
    judged = store.stage(verdicts(read, session.read(DOCUMENTS), listing, append))
    counts = Counter({row.verdict: row["count"] for row in judged.groupBy("verdict").count().collect()})
    # Rejects go first: once its documents are stored, a file counts as read.
    stage = F.lit(INGEST).alias("stage")
    rejects = judged.where(verdict == "rejected").select("*", stage)
    record_rejects(session, rejects, counts["rejected"], batch.select("source", stage))
    rows = rows_to_store(read, judged.where(verdict.isin("added", *_REWRITTEN)))
    if any(counts[name] for name in ("removed", *_REWRITTEN)):
        store.replace(DOCUMENTS, rows, judged.where(verdict.isin("removed", *_REWRITTEN)).select("doc_id"))
    elif counts["added"]:
        store.append(DOCUMENTS, rows)
    store.unstage(read)
    return counts
