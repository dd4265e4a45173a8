"""A row is a topic that a report has added or dropped since its firm's report of the year before."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import last_known, later
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.risks.risk_passages import with_evidence
from finlake.schemas.risks import RISK_CHANGES

_MIN_SENTENCES = 4
_MAX_COUNT_RATIO = 0.25
"""The smaller count over the larger. Both limits are needed because rewording moves a few sentences between topics."""


@job(
    RISK_CHANGES,
    inputs=["sentences", "risk_topics", "risk_profiles", "risk_coverage"],
    unit="table",
    on_request=OnRequest(),
)
def risk_changes(
    sentences: DataFrame, risk_topics: DataFrame, risk_profiles: DataFrame, risk_coverage: DataFrame, context: Context
) -> DataFrame:
    pairs = risk_coverage.where(F.col("previous_id").isNotNull()).select("doc_id", "previous_id")
    profiles = risk_profiles.select("doc_id", "topic", "sentences", "example_offset")
    earlier = profiles.toDF("previous_id", "topic", "previous_sentences", "previous_offset")
    both = pairs.join(profiles, "doc_id", "inner").join(
        pairs.join(earlier, "previous_id", "inner"), ["doc_id", "previous_id", "topic"], "full"
    )
    counts, is_new = ("sentences", "previous_sentences"), F.col("sentences") > F.col("previous_sentences")
    is_changed = (F.greatest(*counts) >= _MIN_SENTENCES) & (F.least(*counts) <= _MAX_COUNT_RATIO * F.greatest(*counts))
    changes = (
        both.fillna(0, counts)
        .where(is_changed)
        .withColumns(
            {
                "change": F.when(is_new, "new").otherwise("dropped"),
                "evidence_id": F.when(is_new, F.col("doc_id")).otherwise(F.col("previous_id")),
                "evidence_offset": F.when(is_new, F.col("example_offset")).otherwise(F.col("previous_offset")),
            }
        )
    )
    times = risk_profiles.groupBy("doc_id").agg(last_known().alias("known_at"))
    dated = changes.join(times, "doc_id", "inner").join(times.toDF("previous_id", "earlier_at"), "previous_id", "inner")
    dated = dated.withColumn("known_at", later("known_at", "earlier_at"))
    return with_evidence(dated, risk_topics, sentences).select(*RISK_CHANGES.names)
