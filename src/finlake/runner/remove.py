"""Taking documents out of the lake."""

from collections.abc import Sequence

from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.errors import UsageError
from finlake.jobs.ingest.changes import INGEST
from finlake.schemas.sources import DOCUMENTS, REJECTS
from finlake.udfs import files


def remove(session: Session, targets: Sequence[str]) -> int:
    """Remove documents and rejects by id, or by the file or folder they came from. Returns the documents removed.

    The next run drops what was derived from them. If a target matches nothing, nothing is removed.
    """
    store = session.store
    if not all(target.strip() for target in targets):  # an unset shell variable would name the current folder
        raise UsageError("an empty name matches nothing")
    if not store.exists(REJECTS):
        raise UsageError(f"the lake {store.root} has no documents")
    with store.writing():
        named = F.broadcast(
            session.spark.createDataFrame([(t, files.absolute(t)) for t in targets], "target string, path string")
        )
        matches = (
            (F.col("doc_id") == F.col("target"))
            | (F.col("source") == F.col("path"))
            | F.startswith("source", F.concat("path", F.lit("/")))
        )
        is_its_release = F.col("parent_id") == F.col("target")
        documents = session.read(DOCUMENTS).join(named, matches | is_its_release, "inner").select("doc_id", "target")
        rejects = session.read(REJECTS).join(named, matches, "inner")
        documents, rejects = store.stage(documents), store.stage(rejects)
        found = {row.target for row in documents.select("target").union(rejects.select("target")).distinct().collect()}
        if missing := [target for target in targets if target not in found]:
            raise UsageError(f"no document has the id or source {', '.join(missing)}; nothing was removed")
        if count := documents.select("doc_id").distinct().count():
            store.replace(DOCUMENTS, store.empty(session.spark, DOCUMENTS), documents.select("doc_id"))
        # A job's rejects go with the next run, like its rows.
        unread = rejects.where(F.col("stage") == INGEST).select("source", "stage", "reason")
        if not unread.isEmpty():
            store.replace(REJECTS, store.empty(session.spark, REJECTS), unread)
    return count
