"""The columns of `features` that give a document's tone, and how it has changed since the year before.

The model's columns also need `sentence_sentiment`. The others are built without it.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, feature_columns
from finlake.jobs.tone.scorers import SENTIMENT, TONE_SENTIMENT
from finlake.schemas.non_gaap import NON_GAAP_FEATURES, SCORERS
from finlake.schemas.tone import CATEGORIES, CHANGE_FEATURES, PARTS, SIMILARITIES, TONE_FEATURES, TOPICS

_MODEL_TONES = {each.name: TONE_SENTIMENT for each in TONE_FEATURES if "model" in each.name}
_MODEL_DELTA = {"non_gaap_delta_model": SENTIMENT}


@feature_columns(TONE_FEATURES, inputs=["document_tone"], also_needs=_MODEL_TONES, position=30)
def tone_features(document_tone: DataFrame, context: Context) -> DataFrame:
    is_whole = F.col("item").isNull()
    sections = {topic: F.col("topic") == topic for topic in TOPICS} | {part: F.col("item") == part for part in PARTS}
    return document_tone.groupBy("doc_id").agg(
        *(_value_where(name, is_whole).alias(name) for name in ("tone", "model_tone", "fog", "flesch_kincaid")),
        *(_value_where(F.try_divide(name, "words"), is_whole).alias(f"{name}_share") for name in CATEGORIES),
        *(
            _value_where(name, is_chosen).alias(f"{section}_{name}")
            for section, is_chosen in sections.items()
            for name in ("tone", "model_tone")
        ),
    )


@feature_columns(NON_GAAP_FEATURES, inputs=["non_gaap_deltas"], also_needs=_MODEL_DELTA, position=40)
def non_gaap_features(non_gaap_deltas: DataFrame, context: Context) -> DataFrame:
    return non_gaap_deltas.groupBy("doc_id").agg(
        F.max(F.try_divide("non_gaap_sentences", "sentences")).alias("non_gaap_share"),
        *(F.max(F.when(F.col("scorer") == name, F.col("delta"))).alias(f"non_gaap_delta_{name}") for name in SCORERS),
    )


@feature_columns(CHANGE_FEATURES, inputs=["section_changes"], position=50)
def change_features(section_changes: DataFrame, context: Context) -> DataFrame:
    compared = section_changes.where(F.col("cosine").isNotNull())
    return compared.groupBy("doc_id").agg(
        *(
            F.try_divide(exact_sum(F.col(name) * F.col("words")), F.sum("words")).alias(f"change_{name}")
            for name in SIMILARITIES
        ),
        *(
            _value_where(name, F.col("topic") == topic).alias(f"{topic}_{name}")
            for topic in TOPICS
            for name in (*SIMILARITIES, "added_tone", "removed_tone")
        ),
    )


def _value_where(value: Column | str, condition: Column) -> Column:
    """An aggregate: the value in the row that meets the condition. If several do, the one with most words wins."""
    pair = F.struct(F.coalesce("words", F.lit(0)), F.col(value) if isinstance(value, str) else value)
    return F.max(F.when(condition, pair).cast("struct<words: long, value: double>"))["value"]
