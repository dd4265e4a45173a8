"""The further care that a user's job gets: its rows are checked, and an error names the function and the document."""

from collections.abc import Callable
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import FractionalType, IntegralType

from finlake.engines.session import Session
from finlake.errors import FinlakeError, own_message
from finlake.jobs.common.arrow import spark_schema
from finlake.jobs.job import Job
from finlake.runner.batches import Batch
from finlake.runner.checks import is_not_rejected
from finlake.runner.planner import Step
from finlake.runtime.users_code import cause_of
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.settings import Section
from finlake.schemas.sources import DOCUMENTS

Build = Callable[[Batch | None], DataFrame]
"""Gives the job's rows for a batch of documents, or for the whole table."""


def checked_rows(session: Session, step: Step, build: Build, batch: Batch | None) -> DataFrame:
    job = step.job
    try:
        rows = session.store.stage(_as_declared(job, build(batch)))
    except Exception as error:
        if message := own_message(error):  # as from a measure, which names the document itself
            raise FinlakeError(message if job.output.name in message else f"{job.origin}: {message}") from error
        document = batch and _failing_document(session, job, build, batch)
        place = f" on the document {document}" if document else ""
        advice = ". A job sees only the settings that it declares" * isinstance(getattr(error, "obj", None), Section)
        raise FinlakeError(f"{job.origin} failed{place}: {cause_of(error)}{advice}") from error
    good = rows.where(is_not_rejected(rows))
    has_only_batch = job.output.is_by_document and DOCUMENTS.name not in step.reaches
    if batch and has_only_batch and (strays := rows.join(batch.doc_ids, "doc_id", "left_anti").take(1)):
        raise FinlakeError(f"{job.origin} gave a row for the doc_id {strays[0].doc_id}, which it was not given")
    for name in (each.name for each in job.output.columns if not each.nullable and each.name != "doc_id"):
        if not good.where(F.col(name).isNull()).isEmpty():
            raise FinlakeError(f"{job.origin} gave a NULL in {name}, which allows none")
    return rows


def _as_declared(job: Job, rows: object) -> DataFrame:
    """With the table's columns and types, and with the reason of a reject if the rows can name its document."""
    if not isinstance(rows, DataFrame):
        raise FinlakeError(f"it must return a Spark DataFrame, and returned {type(rows)}")
    given = {each.name.lower(): each.dataType for each in rows.schema}
    has_rejects = {"doc_id", REJECT_REASON.name} <= given.keys() and "doc_id" in job.output.names
    schema = spark_schema([*job.output.columns, *[REJECT_REASON] * has_rejects])
    for column in schema:
        if column.name not in given:
            raise FinlakeError(f"it gave no column {column.name}; it gave {', '.join(rows.columns)}")
        if isinstance(column.dataType, IntegralType) and isinstance(given[column.name], FractionalType):
            raise FinlakeError(f"it gave fractions in {column.name}, whose type would cut them off; declare it double")
    return rows.to(schema)


def _failing_document(session: Session, job: Job, build: Build, batch: Batch) -> str | None:
    """Spark does not say which row an error came from, so the batch is halved until one document is left."""

    def fails(doc_ids: list[str]) -> bool:
        part = session.spark.createDataFrame([(each,) for each in doc_ids], "doc_id string")
        try:
            _as_declared(job, build(replace(batch, doc_ids=part, is_whole=False))).write.format("noop").mode(
                "overwrite"
            ).save()
        except Exception:
            return True
        return False

    if fails([]):  # then no document is to blame
        return None
    suspects = sorted(row.doc_id for row in batch.doc_ids.collect())
    while len(suspects) > 1:
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        suspects = first if fails(first) else second
    return suspects[0] if fails(suspects) else None
