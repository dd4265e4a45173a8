"""Applying a model for a job: Spark writes shards of what is new, Ray computes them, and Spark joins them."""

import time
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.models.model import Model
from finlake.runner import cache
from finlake.runtime.progress import log, task
from finlake.store.paths import AnyPath, files_under, spark_path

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

    def apply(self, model: Model, rows: DataFrame) -> DataFrame:
        session, wanted = self.session, self.session.store.stage(cache.keyed(rows))
        faults, before = session.store.staging_folder(), self.computed
        self._compute(model, session.store.stage(cache.missing(session, model, wanted)), faults)
        failed = cache.read_results(session, faults, "fault string")
        known = cache.stored(session, model, wanted).unionByName(failed, allowMissingColumns=True)
        self.reused += max(0, cache.tokens_of(wanted, known) - (self.computed - before))
        found = known.join(wanted, cache.KEY, "left_semi").groupBy(*cache.KEY)
        results = found.agg(F.min("vector").alias("vector"), F.min("fault").alias("fault"))
        # Fail on a row with neither a vector nor a fault, which the job would otherwise mistake for a result.
        lost = F.when(F.col("vector").isNull() & F.col("fault").isNull(), F.raise_error("a model's result is lost"))
        joined = wanted.join(results, cache.KEY, "left")
        return joined.select(*rows.columns, "vector", F.coalesce("fault", lost).alias("fault"))

    def _compute(self, model: Model, new: DataFrame, faults: AnyPath) -> None:
        weight = F.length("text") + (F.size("spans") * _CHARS_PER_SPAN if model.pooling == "words" else F.lit(1))
        [(count, size)] = new.agg(F.count("*"), F.sum(weight)).collect()
        if not count:
            return
        session, pool = self.session, self.session.pool
        folder, results = session.store.staging_folder(), cache.folder_of(session, model)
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
