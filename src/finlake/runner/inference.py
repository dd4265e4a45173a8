"""Applying a model for a job: Spark writes shards of what is new, Ray computes them, and Spark joins them."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.jobs.job import ApplyModel
from finlake.models.model import Model
from finlake.runner import cache
from finlake.runner.batches import Batch
from finlake.runner.storing import days_of_documents
from finlake.runtime.progress import log, task
from finlake.schemas.table import AVAILABLE_ON
from finlake.store.paths import AnyPath, Entry, files_under, move_file, spark_path

_CPU_SHARD_CHARS, _GPU_SHARD_CHARS, _MIN_SHARD_CHARS = 200_000, 8_000_000, 20_000
_CHARS_PER_SPAN = 400
"""A word's vector takes 12 KB, so each word counts as much towards a shard's size as a long sentence does."""


@dataclass
class Inference:
    """Applies models for one job, and counts the tokens computed, the tokens reused and the seconds spent."""

    session: Session
    computed: int = 0
    reused: int = 0
    seconds: float = 0

    @property
    def rate(self) -> int | None:
        return round(self.computed / self.seconds) if self.seconds else None

    def for_batch(self, batch: Batch | None, with_unshelved: bool) -> ApplyModel:
        return partial(self._apply, batch, with_unshelved)

    def _apply(self, batch: Batch | None, with_unshelved: bool, model: Model, rows: DataFrame) -> DataFrame:
        session, store, folder = self.session, self.session.store, cache.folder_of(self.session, model)
        wanted = store.stage(self._with_shelf(cache.keyed(rows), batch))
        files = cache.files_for(session, model, batch.days if batch else None, with_unshelved)
        earlier = store.stage(cache.stored(session, files, wanted)) if files else cache.stored(session, [], wanted)
        faults, before = store.staging_folder(), self.computed
        self._compute(model, store.stage(cache.missing(wanted, earlier)), faults)
        new = [each for each in cache.results_in(folder / cache.NEW) if each not in files]
        known = earlier.unionByName(self._results(new)) if new else earlier
        cache.shelve(session, model, wanted, known)
        # The job reads the new results yet. What a killed run left may be of use to another batch or job.
        used = store.staging_folder()
        with store.lock.guarding():
            for each in cache.results_in(folder / cache.NEW):
                move_file(each.path, (used if each in new else folder) / each.path.name)
        known = earlier.unionByName(self._results(cache.results_in(used))) if new else earlier
        failed = cache.read_results(session, cache.results_in(faults), "fault string")
        known = known.unionByName(failed, allowMissingColumns=True)
        self.reused += max(0, cache.tokens_of(wanted, known) - (self.computed - before))
        found = known.join(wanted, cache.KEY, "left_semi").groupBy(*cache.KEY)
        results = found.agg(F.min("vector").alias("vector"), F.min("fault").alias("fault"))
        # Fail on a row with neither a vector nor a fault, which the job would otherwise mistake for a result.
        lost = F.when(F.col("vector").isNull() & F.col("fault").isNull(), F.raise_error("a model's result is lost"))
        joined = wanted.join(results, cache.KEY, "left")
        return joined.select(
            *rows.columns,
            "vector",
            F.coalesce("fault", lost).alias("fault"),
        )

    def _results(self, files: list[Entry]) -> DataFrame:
        return cache.read_results(self.session, files, "vector array<float>").withColumn(cache.SHELF, F.lit(cache.NEW))

    def _with_shelf(self, rows: DataFrame, batch: Batch | None) -> DataFrame:
        if "doc_id" not in rows.columns:
            return rows.withColumn(cache.SHELF, F.lit(cache.UNDATED_SHELF))
        year = F.year(AVAILABLE_ON.name).cast("string").alias(cache.SHELF)
        years = days_of_documents(self.session, batch).select("doc_id", year)
        return rows.join(F.broadcast(years) if batch else years, "doc_id", "left").fillna(
            {cache.SHELF: cache.UNDATED_SHELF}
        )

    def _compute(self, model: Model, new: DataFrame, faults: AnyPath) -> None:
        weight = F.length("text") + (F.size("spans") * _CHARS_PER_SPAN if model.pooling == "words" else F.lit(1))
        [(count, size)] = new.agg(F.count("*"), F.sum(weight)).collect()
        if not count:
            return
        session, pool = self.session, self.session.pool
        folder, results = session.store.staging_folder(), cache.folder_of(session, model) / cache.NEW
        default = _GPU_SHARD_CHARS if "num_gpus" in pool.resources else _CPU_SHARD_CHARS
        shard_size = min(session.settings.ray.shard_characters or default, max(_MIN_SHARD_CHARS, size // pool.size))
        shard = F.pmod(F.xxhash64("text_hash"), F.lit(-(-size // shard_size)))
        new.withColumn("shard", shard).repartition("shard").write.partitionBy("shard").parquet(spark_path(folder))
        parts = (entry.path.parent for entry in files_under(folder) if entry.path.suffix == ".parquet")
        shards = [each for each in dict.fromkeys(parts) if each.parent == folder]
        log.info("encoding %s new distinct texts with %s", f"{count:,}", model.name)
        started = time.monotonic()
        with task(f"Shards for {Path(model.name).name}", len(shards)) as advance:
            for tokens in pool.encode(model, shards, results, faults):
                self.computed += tokens
                advance(1)
        self.seconds += time.monotonic() - started
