"""A row is one scorer's tone for one part of a call and one role, with and without non-GAAP sentences."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import flat_map
from finlake.jobs.job import Context, job, optional
from finlake.jobs.tone.scorers import SENTIMENT, grouped_sentences, tones_of
from finlake.jobs.tone.word_lists import PACKAGE
from finlake.schemas.calls import CALL_TONE


@job(
    CALL_TONE,
    inputs=["call_turns", "sentences", "non_gaap_mentions", SENTIMENT, optional("lexicons")],
    unit="document",
    settings=["non_gaap.scorers"],
    packages=[PACKAGE],
)
def call_tone(
    call_turns: DataFrame,
    sentences: DataFrame,
    non_gaap_mentions: DataFrame,
    sentence_sentiment: DataFrame,
    lexicons: DataFrame,
    context: Context,
) -> DataFrame:
    groups = (
        call_turns.select("doc_id", "turn_no", "part", F.coalesce("role", F.lit("unknown")).alias("role"))
        .withColumn("part", F.explode(F.array("part", F.lit("all"))))
        .withColumn("role", F.explode(F.array("role", F.lit("all"))))
    )
    spoken = sentences.join(groups, ["doc_id", "turn_no"], "inner")
    by_group = grouped_sentences(spoken, non_gaap_mentions, sentence_sentiment, "doc_id", "part", "role")
    return flat_map(by_group, tones_of(lexicons, context), CALL_TONE.columns)
