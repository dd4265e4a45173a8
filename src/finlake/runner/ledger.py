"""Which documents a table holds, and what each one's rows were computed from.

A run writes one ledger: for each document, the input hash that it `had`, the one that it `wants`, and the batch that
takes it from one to the other. An input hash is the job's recipe joined to the document's digest. The state file says
how many batches are done, so marking a batch pending or done costs no Spark job. Where a job's unit is a company, its
documents share an input hash and a batch.
"""

import uuid
from dataclasses import dataclass

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.jobs.common.companies import company_key
from finlake.jobs.job import Job
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.store.paths import files_under, remove_folder, spark_path
from finlake.store.state import State, load_state

_SCHEMA = "doc_id string, had string, wants string, batch int"
_UNKNOWN = "pending"
"""Equal to no input hash, so the document is redone whatever the settings have become."""


@dataclass(frozen=True)
class Batch:
    doc_ids: DataFrame
    size: int
    bounds: tuple[str, str]
    """The least and greatest `doc_id`."""
    is_new: bool
    """None of its documents can have rows in the table yet."""


def write_ledger(session: Session, job: Job, recipe: str, previous: State | None) -> tuple[str, list[Batch]]:
    compared, due = _compared(session, job, recipe, previous), Window.partitionBy("is_due")
    stretch = F.floor((F.rank().over(due.orderBy("unit")) - 1) / session.settings.run.batch_documents)
    # A company may fill several stretches, and batches must be numbered without gaps.
    batch = F.when(F.col("is_due"), F.dense_rank().over(due.orderBy("stretch")) - 1)
    name = f"{job.output.name}.{uuid.uuid4().hex}"
    rows = compared.withColumn("stretch", stretch).select("doc_id", "had", "wants", batch.alias("batch"))
    rows.write.parquet(spark_path(session.store.state / name))
    ledger = _read(session, name)
    totals = (
        ledger.where(F.col("batch").isNotNull())
        .groupBy("batch")
        .agg(F.count("*"), F.min("doc_id"), F.max("doc_id"), F.count("had"))
    )
    return name, [
        Batch(ledger.where(F.col("batch") == number).select("doc_id"), size, (least, greatest), is_new=not held)
        for number, size, least, greatest, held in sorted(totals.collect())
    ]


def due_documents(session: Session, job: Job, recipe: str, previous: State | None) -> DataFrame:
    return _compared(session, job, recipe, previous).where("is_due").select("doc_id")


def unchanged_rows(session: Session, table: Table) -> DataFrame:
    """Of a table that cannot be updated: the rows of the documents that are still as they were when it was built."""
    held = _held(session, table, load_state(session.store, table)).join(session.read(DOCUMENTS), "doc_id", "inner")
    return session.read(table).join(held.where(F.endswith("had", "digest")), "doc_id", "left_semi")


def drop_other_ledgers(session: Session, table: Table, current: str) -> None:
    for folder in {entry.path.parent for entry in files_under(session.store.state)} - {session.store.state}:
        if folder.name.startswith(f"{table.name}.") and folder.name != current:
            remove_folder(folder)


def _compared(session: Session, job: Job, recipe: str, previous: State | None) -> DataFrame:
    documents = session.read(DOCUMENTS)  # first, as it starts Spark, without which there are no columns
    unit, content, differs = F.col("doc_id"), F.col("digest"), ~F.col("had").eqNullSafe(F.col("wants"))
    if job.unit == "company":
        unit = F.coalesce(company_key(), "doc_id")
        content = F.sum(F.xxhash64("doc_id", "digest").cast("decimal(38)")).over(Window.partitionBy(unit))
        differs = F.bool_or(differs).over(Window.partitionBy("unit"))
    wants = F.concat_ws(":", F.lit(recipe), content)
    wanted = documents.select("doc_id", unit.alias("unit"), wants.alias("wants"))
    both = _held(session, job.output, previous).join(wanted, "doc_id", "full")
    return both.withColumn("unit", F.coalesce("unit", "doc_id")).withColumn("is_due", differs)


def _held(session: Session, table: Table, state: State | None) -> DataFrame:
    if state is None or state.ledger is None:
        return session.read(table).select("doc_id").distinct().withColumn("had", F.lit(_UNKNOWN))
    had = (
        F.when(F.col("batch") < state.batches_done, F.col("wants"))
        .when((F.col("batch") == state.batches_done) & F.lit(state.is_pending), F.lit(_UNKNOWN))
        .otherwise(F.col("had"))
    )
    return _read(session, state.ledger).select("doc_id", had.alias("had")).where(F.col("had").isNotNull())


def _read(session: Session, name: str) -> DataFrame:
    return session.spark.read.schema(_SCHEMA).parquet(spark_path(session.store.state / name))
