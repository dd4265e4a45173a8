"""A row is how far one group stands apart in its use of a word: when a change came, and who made it."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.drift.corpus import UNLESS_WORDS, clustered_uses, divergences
from finlake.jobs.job import Context, job
from finlake.schemas.drift import WORD_DRIFT_GROUPS
from finlake.schemas.settings import WordDriftSettings


@job(
    WORD_DRIFT_GROUPS,
    inputs=["word_uses", "word_screen", "word_clusters"],
    unit="table",
    settings=["word_drift.min_group_uses", "word_drift.seed"],
    on_request=UNLESS_WORDS,
)
def word_drift_groups(
    word_uses: DataFrame, word_screen: DataFrame, word_clusters: DataFrame, context: Context
) -> DataFrame:
    settings, key = context.settings.word_drift, list(WORD_DRIFT_GROUPS.key)
    columns = WORD_DRIFT_GROUPS.pick(*key, "jsd", "cluster_shares")
    shares = per_group(["word"], partial(_shares, settings), columns, clustered_uses(word_uses, word_clusters))
    groups = word_screen.select(
        "word", "dimension", F.inline("by_group"), "cutoff", "model", "model_revision", "known_at"
    )
    rank = F.row_number().over(Window.partitionBy("dimension", "group_name").orderBy(F.desc("score"), "word"))
    rows = groups.join(shares, key, "left").join(_spreads(word_screen), ["word", "dimension"], "inner")
    scored = rows.withColumn("score", F.try_divide("departure", "spread"))
    return scored.withColumn("rank", rank).select(*WORD_DRIFT_GROUPS.names)


def _spreads(word_screen: DataFrame) -> DataFrame:
    """Each word's mean squared distance from the centre c of all words: 1 - 2 m.c + c.c, with m its mean vector."""
    exact = "decimal(30, 15)"  # sums of decimals do not depend on the order of the rows
    values = word_screen.select("word", "dimension", F.posexplode("mean_vector").alias("axis", "value"))
    centres = values.groupBy("dimension", "axis").agg(F.avg(F.col("value").cast(exact)).cast("double").alias("centre"))
    term = F.col("centre") * (F.col("centre") - 2 * F.col("value"))
    placed = values.join(F.broadcast(centres), ["dimension", "axis"], "inner")
    return placed.groupBy("word", "dimension").agg((1 + F.sum(term.cast(exact)).cast("double")).alias("spread"))


def _shares(settings: WordDriftSettings, uses: pa.Table) -> Iterator[Row]:
    for key, groups, found in divergences(uses, settings, permutations=0):
        for name, jsd, shares in zip(groups.names, found.from_mean, found.shares, strict=True):
            yield key | {"group_name": name, "jsd": jsd, "cluster_shares": shares}
