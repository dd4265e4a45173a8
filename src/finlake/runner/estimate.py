"""The tokens that a run would compute and reuse, counted in Spark without writing to the lake."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache as memoized
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.models.model import Model
from finlake.models.tokens import Tokenizer
from finlake.runner import cache
from finlake.runner.ledger import due_documents
from finlake.runner.planner import Step
from finlake.runtime.progress import task
from finlake.schemas.columns import DOC_ID, REJECT_REASON
from finlake.schemas.table import Table
from finlake.store.state import load_state


@dataclass
class Estimate:
    session: Session
    computed: int = 0
    reused: int = 0

    def encode(self, model: Model, rows: DataFrame) -> DataFrame:
        from finlake.models.loading import load_tokenizer, on_disk

        wanted = cache.keyed(rows)
        stored = cache.stored(self.session, model, wanted)
        lacking = wanted.join(stored.select(*cache.KEY), cache.KEY, "left_anti")
        texts = lacking.groupBy("text_hash").agg(F.first("text").alias("text"), F.count("*").alias("uses"))
        costs = texts.mapInArrow(partial(_costs, load_tokenizer(on_disk(model))), "once long, each long")
        [(once, each)] = costs.agg(F.sum("once"), F.sum("each")).fillna(0).collect()
        self.computed += once
        self.reused += each - once + cache.tokens_of(wanted, stored)
        return rows.withColumns({"vector": F.lit(None).cast("array<float>"), "fault": F.lit(None).cast("string")})


def estimates(session: Session, steps: Sequence[Step]) -> dict[Table, Estimate]:
    """For each job that is due and applies a model, unless its texts depend on results that are still to come.

    Nothing is fitted, so the tokens of a model that is yet to be tuned are left out.
    """
    due, found, unknown = {step.job.output: step for step in steps if step.is_due}, {}, set[Table]()
    unfitted = {table.name for table, step in due.items() if step.job.takes("fit")}
    for table, step in due.items():
        is_countable = step.job.takes("encode") and unknown.isdisjoint(step.job.inputs)
        if is_countable:
            found[table] = _estimate(session, step, due)
        awaits_fit = step.job.takes("models") and not unfitted.isdisjoint(step.stamps)  # as learned sentences do
        if is_countable or awaits_fit or not unknown.isdisjoint(step.job.inputs):
            unknown.add(table)
    return found


def _estimate(session: Session, step: Step, due: dict[Table, Step]) -> Estimate:
    """Inputs that are behind, such as the sentences of new documents, are worked out on the way and not kept."""
    estimate, output = Estimate(session), step.job.output
    doc_ids = None
    if step.job.unit != "table":
        previous = load_state(session.store, output)
        doc_ids = due_documents(session, step.job, step.recipe, previous).localCheckpoint(False)

    @memoized
    def rows_of(table: Table) -> DataFrame:
        if table in due:
            rows = due[table].build(session, rows_of, Estimate(session).encode)
            is_good = F.col(REJECT_REASON.name).isNull() if REJECT_REASON.name in rows.columns else F.lit(True)
            return rows.where(is_good).select(*table.names).localCheckpoint(False)
        rows = session.read(table)
        return rows.join(doc_ids, "doc_id", "left_semi") if doc_ids is not None and DOC_ID.name in table.names else rows

    with task(f"Counting tokens for {output.name}"):
        step.build(session, rows_of, estimate.encode)
    return estimate


def _costs(tokenizer: Tokenizer, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        costs = tokenizer.costs(tokenizer.encode(batch["text"].to_pylist()).lengths)
        yield pa.record_batch({"once": [int(costs.sum())], "each": [int(costs @ batch["uses"].to_numpy())]})
