"""A row is how much the use of a word differs between the groups of one dimension (equation 1 of the paper)."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.drift.corpus import TEST_SETTINGS, UNLESS_WORDS, clustered_uses, divergences, with_q_values
from finlake.jobs.job import Context, job
from finlake.runtime.progress import log
from finlake.schemas.drift import WORD_DRIFT
from finlake.schemas.settings import WordDriftSettings

_DEPARTURE_WEIGHT = 5
"""The weight of `departure` in the score. `apd` alone is also high for a word whose many senses never change."""


@job(
    WORD_DRIFT,
    inputs=["word_uses", "word_screen", "word_clusters", "word_drift_groups"],
    unit="table",
    settings=[*TEST_SETTINGS, "word_drift.words"],
    on_request=UNLESS_WORDS,
)
def word_drift(
    word_uses: DataFrame,
    word_screen: DataFrame,
    word_clusters: DataFrame,
    word_drift_groups: DataFrame,
    context: Context,
) -> DataFrame:
    settings, key = context.settings.word_drift, list(WORD_DRIFT.key)
    _warn_of_missing_words(word_screen, settings)
    columns = WORD_DRIFT.pick(*key, "jsd", "jsd_corrected", "clusters")
    jsds = per_group(["word"], partial(_jsds, settings), columns, clustered_uses(word_uses, word_clusters))
    furthest = F.min(F.struct(-F.col("departure"), "group_name"))["group_name"]
    groups = word_drift_groups.groupBy(*key).agg(
        F.when(F.count("*") > 2, furthest).alias("top_group"),
        F.max("departure").alias("departure"),
        F.max("spread").alias("spread"),
        F.count("*").cast("int").alias("group_count"),
        F.sum("uses").alias("uses"),
        F.sum("documents").alias("documents"),
    )
    rank = F.row_number().over(Window.partitionBy("dimension").orderBy(F.desc("score"), "word"))
    rows = with_q_values(word_screen, "dimension").join(groups, key, "inner").join(jsds, key, "left")
    # Dividing by the spread is nearly the same as centring the vectors before taking cosines.
    scored = rows.withColumn("score", F.try_divide(F.col("apd") + _DEPARTURE_WEIGHT * F.col("departure"), "spread"))
    return scored.withColumn("rank", rank).select(*WORD_DRIFT.names)


def _jsds(settings: WordDriftSettings, uses: pa.Table) -> Iterator[Row]:
    for key, _, found in divergences(uses, settings, settings.permutations):
        yield key | {"jsd": found.jsd, "jsd_corrected": found.jsd_corrected, "clusters": found.shares.shape[1]}


def _warn_of_missing_words(word_screen: DataFrame, settings: WordDriftSettings) -> None:
    needs = f"two groups with word_drift.min_group_uses ({settings.min_group_uses}) different sentences each"
    if settings.words:
        found = {row.word for row in word_screen.select("word").distinct().collect()}
        if missing := [word for word in sorted(set(settings.words)) if word not in found]:
            log.warning("no drift for %s: a word needs %s", ", ".join(missing), needs)
    elif word_screen.isEmpty():
        log.warning("no drift for any word: one needs word_drift.min_count sentences, and %s", needs)
