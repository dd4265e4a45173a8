"""A row compares a word's senses in one year with those in an earlier one, by the clusters known before that year."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.fitting import later
from finlake.jobs.common.years import closing_time, is_of, year_of
from finlake.jobs.drift.corpus import TEST_SETTINGS, with_q_values
from finlake.jobs.drift.senses import earlier_uses
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.senses import WORD_DRIFT_YEARS
from finlake.schemas.settings import WordDriftSettings
from finlake.udfs.drift.distances import p_value
from finlake.udfs.drift.divergence import divergence
from finlake.udfs.drift.groups import Groups, generator
from finlake.udfs.drift.senses import UNUSUAL


@job(
    WORD_DRIFT_YEARS,
    inputs=["documents", "document_senses", "sense_clusters"],
    unit="year",
    settings=TEST_SETTINGS,
    on_request=OnRequest(),
)
def word_drift_years(
    documents: DataFrame, document_senses: DataFrame, sense_clusters: DataFrame, context: Context
) -> DataFrame:
    own = documents.select("doc_id", year_of()).where(is_of(context.year) & F.col("year").isNotNull())
    uses = document_senses.join(own, "doc_id", "inner").select("word", "doc_id", "year", "clusters")
    clusters = sense_clusters.select("word", "cluster", "members", "vintage", "known_at")
    rows = per_group(
        ["word"], partial(_compared, context.settings.word_drift), WORD_DRIFT_YEARS.columns, uses, clusters
    )
    return with_q_values(rows, "year").withColumn("known_at", later("known_at", closing_time("year")))


def _compared(settings: WordDriftSettings, documents: pa.Table, clusters: pa.Table) -> Iterator[Row]:
    rows = documents.sort_by("doc_id").to_pylist()
    now = [(row["doc_id"], sense) for row in rows for sense in row["clusters"]]
    if len(now) < settings.min_group_uses:
        return
    [shared] = clusters.select(["word", "vintage", "known_at"]).slice(0, 1).to_pylist()
    shared |= {"year": rows[0]["year"], "uses": len(now), "unusual_share": np.mean([n == UNUSUAL for _, n in now])}
    for year, before in earlier_uses(clusters).items():
        if year is None or year >= shared["year"]:
            continue
        doc_ids, senses = zip(*now, *before, strict=True)
        groups = Groups(["now"] * len(now) + ["before"] * len(before), doc_ids, least=1)
        numbers, random = np.unique(senses, return_inverse=True)[1], generator(settings.seed, shared["word"], str(year))
        apart = divergence(groups, numbers, settings.permutations, random)
        tested = p_value(groups, np.eye(numbers.max() + 1)[numbers], settings.permutations, random)
        measures = {"jsd": apart.jsd, "jsd_corrected": apart.jsd_corrected, "p_value": tested}
        yield shared | measures | {"earlier_year": year, "earlier_uses": len(before)}
