"""Taking documents, and the rows of users' tables, out of the lake."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.errors import UsageError
from finlake.jobs.ingest.changes import INGEST
from finlake.jobs.ingest.tables import READERS
from finlake.runner.records import Record, recorded
from finlake.schemas.sources import DOCUMENTS, REJECTS
from finlake.udfs import files


def remove(session: Session, targets: Sequence[str]) -> Counter[str]:
    """Remove documents by id, or all that came from a file or folder. Returns the rows removed, by table.

    The next run drops what was derived from them. If a target matches nothing, nothing is removed.
    """
    store = session.store
    if not all(target.strip() for target in targets):  # an unset shell variable would name the current folder
        raise UsageError("an empty name matches nothing")
    if not store.exists(REJECTS):
        raise UsageError(f"the lake {store.root} is empty")
    with recorded(store, Record("remove")) as record:
        named = F.broadcast(
            session.spark.createDataFrame([(t, files.absolute(t)) for t in targets], "target string, path string")
        )
        is_from = (F.col("source") == F.col("path")) | F.startswith("source", F.concat("path", F.lit("/")))
        matches = is_from | (F.col("doc_id") == F.col("target"))
        is_its_release = F.col("parent_id") == F.col("target")
        documents = session.read(DOCUMENTS).join(named, matches | is_its_release, "inner").select("doc_id", "target")
        rejects = session.read(REJECTS).join(named, matches, "inner")
        documents, rejects = store.stage(documents), store.stage(rejects)
        loaded = {
            table: store.stage(session.read(table).groupBy("source").count().join(named, is_from, "inner"))
            for table in READERS
            if store.exists(table)
        }
        hits = reduce(DataFrame.union, (rows.select("target") for rows in (documents, rejects, *loaded.values())))
        found = {row.target for row in hits.distinct().collect()}
        if missing := [target for target in targets if target not in found]:
            raise UsageError(f"nothing has the id or source {', '.join(missing)}; nothing was removed")
        record.counts = counts = Counter({DOCUMENTS.name: documents.select("doc_id").distinct().count()})
        for table, sources in loaded.items():
            if count := sources.drop("target", "path").distinct().agg(F.sum("count")).collect()[0][0]:
                counts[table.name] = count
                store.replace(table, store.empty(session.spark, table), sources.select("source"))
        if counts[DOCUMENTS.name]:
            store.replace(DOCUMENTS, store.empty(session.spark, DOCUMENTS), documents.select("doc_id"))
        # A job's rejects go with the next run, like its rows.
        unread = rejects.where(F.col("stage").startswith(INGEST)).select("source", "stage", "reason")
        if not unread.isEmpty():
            store.replace(REJECTS, store.empty(session.spark, REJECTS), unread)
    return counts
