"""A row is a topic that a report has added or dropped since its firm's previous report."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.vintages import of_its_year
from finlake.jobs.job import Context, Input, OnRequest, job
from finlake.jobs.risks.risk_evidence import with_evidence
from finlake.jobs.risks.risk_passages import MAX_AGE_DAYS
from finlake.jobs.risks.risk_profiles import every_profile
from finlake.schemas.risks import RISK_CHANGES

_MIN_SENTENCES = 4
_MAX_COUNT_RATIO = 0.25
"""The smaller count over the larger. Both limits are needed because rewording moves a few sentences between topics."""


@job(
    RISK_CHANGES,
    inputs=[
        *(Input(name, back=MAX_AGE_DAYS) for name in ("sentences", "risk_profiles")),
        *map(of_its_year, ("risk_topics", "risk_past_profiles")),
        "risk_coverage",
    ],
    unit="document",
    version=2,
    on_request=OnRequest(),
)
def risk_changes(
    sentences: DataFrame,
    risk_topics: DataFrame,
    risk_profiles: DataFrame,
    risk_past_profiles: DataFrame,
    risk_coverage: DataFrame,
    context: Context,
) -> DataFrame:
    pairs = risk_coverage.where(F.col("previous_id").isNotNull()).select("doc_id", "previous_id", "vintage")
    profiles = every_profile(risk_profiles, risk_past_profiles)
    profiles = profiles.select("doc_id", "vintage", "topic", "sentences", "example_offset")
    earlier = profiles.toDF("previous_id", "vintage", "topic", "previous_sentences", "previous_offset")
    both = pairs.join(profiles, ["doc_id", "vintage"], "inner").join(
        pairs.join(earlier, ["previous_id", "vintage"], "inner"), [*pairs.columns, "topic"], "full"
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
    dated = changes.join(risk_coverage.select("doc_id", "known_at"), "doc_id", "inner")
    return with_evidence(dated, risk_topics, sentences).select(*RISK_CHANGES.names)
