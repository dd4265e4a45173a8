"""Running jobs: compute, check, commit and record."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.catalog.catalog import Catalog
from finlake.engines.session import Session
from finlake.errors import FinlakeError, UsageError
from finlake.ingest.migrate import migrated
from finlake.ingest.rejects import record_rejects
from finlake.jobs.common.fitting import Fit
from finlake.jobs.job import Job
from finlake.runner.checks import changed_documents, check
from finlake.runner.fitting import Fitting, no_fit
from finlake.runner.inference import Inference
from finlake.runner.ledger import Batch, drop_other_ledgers, unchanged_rows, write_ledger
from finlake.runner.planner import Step
from finlake.runner.planning import announced_plan
from finlake.runner.users_jobs import checked_rows
from finlake.runtime.progress import log, task
from finlake.schemas.columns import DOC_ID, REJECT_REASON
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.settings.memory import remembering
from finlake.store.records import Record, record_failure, save_record
from finlake.store.state import State, load_state, save_state


@dataclass(frozen=True)
class Outcome:
    table: str
    result: str
    rejected: int = 0
    rows_written: int = field(default=0, compare=False)
    documents: int | None = field(default=None, compare=False)
    tokens_computed: int = field(default=0, compare=False)
    seconds: float = field(default=0, compare=False)


def run(session: Session, catalog: Catalog, names: Sequence[str] = ()) -> list[Outcome]:
    try:
        plan = announced_plan(session, catalog, names)
    except FinlakeError as error:  # such as a model that cannot be had
        if not isinstance(error, UsageError) and session.store.exists(DOCUMENTS) and not session.store.lock.holder():
            record_failure(session.store, Record("run"), error)
        raise
    steps, planner = plan.steps, plan.planner
    left = [Outcome(name, f"not updated, as it {reason}") for name, reason in catalog.orphans.items() if not names]
    if all(step.action == "skip" for step in steps):
        return [_perform(session, step) for step in steps] + left
    outcomes, totals = [], ("rows_written", "rejected", "tokens_computed")
    idle = not any(step.is_due for step in steps)
    with (
        migrated(session, Record("run", is_idle=idle), session.settings) as record,
        remembering(session.store, plan.settings),
    ):
        for planned in steps:
            # Each step is planned again when its turn comes: its inputs may have come out unchanged.
            step = planned if planned.action == "skip" else planner.step_for(planned.job.output)
            if step.is_due:
                record.working_on, record.is_idle = step.job.output.name, False
                save_record(session.store, record)
            outcomes.append(_perform(session, step))
            record.tables += [asdict(outcomes[-1])] * step.is_due
            record.counts = {name: sum(each[name] for each in record.tables) for name in totals}
            record.working_on = None
    return outcomes + left


def _perform(session: Session, step: Step) -> Outcome:
    table = step.job.output
    if not step.is_due:
        return Outcome(table.name, step.reason if step.action == "keep" else f"skipped, as it {step.reason}")
    started = time.monotonic()
    outcome = (_run_whole if step.job.unit == "table" else _run_by_document)(session, step)
    if step.job.origin and not session.store.summary(table).rows:
        log.warning("%s has given no value for any document", step.job.origin)
    log.info("%s: %s, in %.0f s", table.name, outcome.result, time.monotonic() - started)
    return replace(outcome, seconds=round(time.monotonic() - started, 1))


def _run_whole(session: Session, step: Step) -> Outcome:
    store, table, inference = session.store, step.job.output, Inference(session)
    fitting = Fitting(session, step.job)
    with task(table.name):
        rows = _staged(session, step, inference, fitting.fit, None)
        good, bad, checksum = check(table, rows, with_checksum=True)
        rows = _set_rejects_aside(session, table, rows, bad, session.spark.range(1).drop("id"))
        _bring_columns_in_line(session, table)
        previous = load_state(store, table)
        # Without a commit, what is built from this table stays current: clusters are not fitted again, say.
        is_same = previous is not None and previous.checksum == checksum
        if not is_same:
            store.overwrite(table, rows)
    state = State(step.recipe, step.versions, store.table_version(table), is_complete=True, choices=step.choices_hash)
    state = _with_costs(replace(state, checksum=checksum, models=fitting.fingerprints), inference)
    save_state(store, table, state)
    store.clear_staging()
    result = "unchanged" if is_same else f"wrote {good:,} rows"
    result += f", rejected {bad:,}" * bool(bad) + _costs(state)
    return Outcome(table.name, result, bad, 0 if is_same else good, None, inference.computed)


def _run_by_document(session: Session, step: Step) -> Outcome:
    store, table, inference = session.store, step.job.output, Inference(session)
    _bring_columns_in_line(session, table)
    with task(table.name):
        ledger, batches = write_ledger(session, step.job, step.recipe, load_state(store, table))
    store.create(table)
    state = State(step.recipe, step.versions, store.table_version(table), ledger, choices=step.choices_hash)
    save_state(store, table, state)
    drop_other_ledgers(session, table, ledger)
    documents, written, rejected = sum(batch.size for batch in batches), 0, 0
    with task(table.name, documents) as advance:
        for batch in batches:
            rows = _staged(session, step, inference, no_fit, batch)
            good, bad, _ = check(table, rows)
            save_state(store, table, replace(state, is_pending=True))
            _commit(session, step.job, batch, rows, good, bad)
            state = replace(state, batches_done=state.batches_done + 1, output=store.table_version(table))
            state = _with_costs(state, inference)
            save_state(store, table, state)
            store.clear_staging()
            written, rejected = written + good, rejected + bad
            advance(batch.size)
    save_state(store, table, replace(state, is_complete=True))
    result = f"wrote {written:,} rows for {documents:,} documents" if documents else "up to date"
    result += f", rejected {rejected:,}" * bool(rejected) + _costs(state)
    return Outcome(table.name, result, rejected, written, documents, inference.computed)


def _bring_columns_in_line(session: Session, table: Table) -> None:
    if session.store.exists(table):
        if session.store.difference(table):
            session.store.reshape(session.spark, table)  # that is a new table version, so all its rows are built again
        session.store.define(table)


def _staged(session: Session, step: Step, inference: Inference, fit: Fit, batch: Batch | None) -> DataFrame:
    """The job's rows for the batch, or for the whole table, computed once onto the lake's storage."""

    def rows_of(part: Batch | None, table: Table) -> DataFrame:
        if table.name in step.frozen and table.features:
            return unchanged_rows(session, table)
        rows = _rows_of(session, part, table)
        # A document that has only moved to another file is not computed again, so its rows must not rest on its file.
        return rows.drop("source", "member", "source_stamp") if part and table is DOCUMENTS else rows

    def build(part: Batch | None) -> DataFrame:
        return step.build(session, partial(rows_of, part), inference.apply, fit)

    return checked_rows(session, step.job, build, batch) if step.job.origin else session.store.stage(build(batch))


def _rows_of(session: Session, batch: Batch | None, table: Table) -> DataFrame:
    if not batch or DOC_ID.name not in table.names:
        return session.read(table)
    near = session.read(table).where(F.col("doc_id").between(*batch.bounds))
    return near.join(F.broadcast(batch.doc_ids), "doc_id", "left_semi")


def _with_costs(state: State, inference: Inference) -> State:
    rate = round(inference.computed / inference.seconds) if inference.seconds else None
    return replace(state, tokens_computed=inference.computed, tokens_reused=inference.reused, tokens_per_second=rate)


def _costs(state: State) -> str:
    rate = f" at {state.tokens_per_second:,} a second" if state.tokens_per_second is not None else ""
    costs = f"; computed {state.tokens_computed:,} tokens{rate}, and reused {state.tokens_reused:,}"
    return costs if state.tokens_computed or state.tokens_reused else ""


def _set_rejects_aside(session: Session, table: Table, rows: DataFrame, bad: int, attempted: DataFrame) -> DataFrame:
    """Gives the good rows. `attempted` has a `doc_id`, or for a whole table one row without columns."""
    if REJECT_REASON.name not in rows.columns:
        return rows
    reason, stage = F.col(REJECT_REASON.name), F.lit(table.name).alias("stage")
    sources = session.read(DOCUMENTS).select("doc_id", "source", "member")
    rejects = rows.where(reason.isNotNull()).select("doc_id", stage, reason.alias("reason"))
    record_rejects(session, rejects.join(sources, "doc_id", "inner"), bad, attempted.select("*", stage))
    return rows.where(reason.isNull())


def _commit(session: Session, job: Job, batch: Batch, rows: DataFrame, good: int, bad: int) -> None:
    store, table = session.store, job.output
    rows = _set_rejects_aside(session, table, rows, bad, batch.doc_ids)
    if batch.is_new:
        if good:
            store.append(table, rows)
    elif job.unit == "company":
        # A new filing seldom changes its company's earlier rows, and to replace them would rewrite most files.
        changed = store.stage(changed_documents(table, _rows_of(session, batch, table), rows))
        rows = store.stage(rows.join(F.broadcast(changed), "doc_id", "left_semi"))
        [(count, stored)] = changed.agg(F.count("*"), F.count_if("is_stored")).collect()
        if stored:
            store.replace(table, rows, changed.select("doc_id"), batch.bounds)
        elif count:
            store.append(table, rows)
    else:
        store.replace(table, rows, batch.doc_ids, batch.bounds)
