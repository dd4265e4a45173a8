"""Scores for texts, each computed once for a model and kept in the lake under the text's hash."""

from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.models.model import CLASSES, Model
from finlake.progress import log, task
from finlake.store import spark_path
from finlake.udfs.document import digest

VERSION = 1
"""Raise it, and the version of each job that scores, when the classifier gives other numbers."""


def score(session: Session, model: Model, rows: DataFrame) -> DataFrame:
    results = session.store.cache / digest(repr(model), str(VERSION))
    results.mkdir(parents=True, exist_ok=True)
    hashed = rows.withColumn("text_hash", F.unhex(F.substring(F.sha2("text", 256), 1, 32)))
    distinct = hashed.groupBy("text_hash").agg(F.first("text").alias("text"))
    new = session.store.stage(distinct.join(_stored(session, results), "text_hash", "left_anti"))
    if count := new.count():
        pool, shards = session.pool, session.store.staging_folder()
        largest = session.settings.ray.shard_texts or (50_000 if "num_gpus" in pool.resources else 1000)
        size = min(largest, max(200, -(-count // pool.size)))
        # Neighbours in length share a shard, and so a batch, with almost no padding.
        new.orderBy(F.length("text"), "text_hash").write.option("maxRecordsPerFile", size).parquet(spark_path(shards))
        log.info("scoring %s new distinct sentences with %s", f"{count:,}", model.name)
        with task("Scoring sentences", count) as advance:
            for done in pool.score(model, sorted(shards.glob("*.parquet")), results):
                advance(done)
    # An actor that outlives a killed run can finish a shard that the next run has scored too.
    wanted = _stored(session, results).join(hashed, "text_hash", "left_semi")
    scores = wanted.groupBy("text_hash").agg(F.min(F.struct(*CLASSES)).alias("scores"))
    return hashed.join(scores, "text_hash", "left").select(*rows.columns, "scores.*")


def _stored(session: Session, results: Path) -> DataFrame:
    schema = ", ".join(["text_hash binary", *(f"{name} double" for name in CLASSES)])
    return session.spark.read.schema(schema).parquet(spark_path(results))
