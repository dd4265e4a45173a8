"""The columns of `features` on a report's risk topics.

Only reports after `risks.cutoff` get them. Otherwise a later report would change the topics, and so earlier rows.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import is_after_cutoff
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, Input, feature_columns
from finlake.schemas.risks import RISK_CHANGE_FEATURES, RISK_FEATURES

_TOPICS = Input("risk_topics", when="risks.cutoff")


@feature_columns(RISK_FEATURES, inputs=["documents", _TOPICS, "risk_profiles"], position=60)
def risk_features(
    documents: DataFrame, risk_topics: DataFrame, risk_profiles: DataFrame, context: Context
) -> DataFrame:
    return (
        _after_cutoff(risk_profiles, documents, risk_topics)
        .groupBy("doc_id")
        .agg(F.count("*").alias("risk_topics"), exact_sum(F.col("share") ** 2).alias("risk_concentration"))
    )


@feature_columns(RISK_CHANGE_FEATURES, inputs=["documents", _TOPICS, "risk_coverage", "risk_changes"], position=70)
def risk_change_features(
    documents: DataFrame, risk_topics: DataFrame, risk_coverage: DataFrame, risk_changes: DataFrame, context: Context
) -> DataFrame:
    compared = _after_cutoff(risk_coverage.where(F.col("previous_id").isNotNull()), documents, risk_topics)
    counts = (F.count_if(F.col("change") == each).alias(f"{each}_risk_topics") for each in ("new", "dropped"))
    return compared.select("doc_id").join(risk_changes, "doc_id", "left").groupBy("doc_id").agg(*counts)


def _after_cutoff(rows: DataFrame, documents: DataFrame, risk_topics: DataFrame) -> DataFrame:
    later = documents.crossJoin(risk_topics.agg(F.max("cutoff").alias("cutoff"))).where(is_after_cutoff())
    return rows.join(later, "doc_id", "left_semi")
