"""Bringing users' prices, companies, fundamentals and labels into the lake."""

from collections import Counter
from collections.abc import Sequence

from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.errors import UsageError
from finlake.jobs.ingest.changes import INGEST
from finlake.jobs.ingest.tables import read_tables, shared_tickers, vanished, verdicts
from finlake.progress import log, task
from finlake.runner.ingest import staged_listing
from finlake.runner.records import Record, recorded
from finlake.runner.rejects import record_rejects
from finlake.schemas.market import COMPANIES
from finlake.schemas.table import Table
from finlake.udfs import files
from finlake.udfs.market.table import Options

_NO_FACTS = ".none"
"""How `download` marks a company that has none."""


def ingest_table(
    session: Session, locations: Sequence[str], table: Table, options: Options, append: bool = False
) -> Counter[str]:
    """Counts of rows by verdict, of the `files` read, and of the rows with an `assumed_lag`."""
    store = session.store
    absolute = [files.locate(location) for location in locations]
    with recorded(store, Record(f"ingest {table.name}")) as record, task(f"Reading {table.name}"):
        listing = staged_listing(session, absolute, table.name).where(~F.col("source").endswith(_NO_FACTS))
        verdict = F.col("verdict")
        if not (listed := listing.count()):
            raise UsageError(f"there are no files in {', '.join(locations)}")
        tasks = min(listed, 4 * session.spark.sparkContext.defaultParallelism)
        read, stored = store.stage(read_tables(listing.repartition(tasks), table, options)), session.read(table)
        judged = store.stage(verdicts(read, stored, table, append))
        counts = Counter({row.verdict: row["count"] for row in judged.groupBy("verdict").count().collect()})
        record.counts, counts["files"] = counts, listed
        doomed = judged.where(verdict.isin("replaced", "moved")).select(*table.key)
        if not append and store.exists(table):
            gone = store.stage(vanished(judged, stored, table))
            counts["removed"], doomed = gone.count(), doomed.union(gone)
        # A file may be given to several of these commands, and each keeps its own rejects.
        stage = F.lit(f"{INGEST} {table.name}").alias("stage")
        reason, no_id = F.col("reject_reason").alias("reason"), F.lit(None).cast("string").alias("doc_id")
        rejects = judged.where(verdict == "rejected").select("source", "member", no_id, stage, reason)
        record_rejects(session, rejects, counts["rejected"], listing.select("source", stage))
        rows = judged.where(verdict.isin("added", "replaced", "moved"))
        if counts["replaced"] or counts["moved"] or counts["removed"]:
            store.replace(table, rows, doomed)
        elif counts["added"]:
            store.append(table, rows)
        if "available_basis" in table.names:
            counts["assumed_lag"] = rows.where(F.col("available_basis") == "assumed_lag").count()
        if table is COMPANIES and (shared := shared_tickers(session.read(table)).orderBy("ticker").take(10)):
            log.warning(
                "these tickers lead to two companies at once: %s. Date the links with columns, or with "
                "--valid-from and --valid-to",
                ", ".join(row.ticker for row in shared),
            )
    return counts
