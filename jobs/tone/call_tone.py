"""A row is one scorer's tone for one part of a call and one role, with and without non-GAAP sentences."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import flat_map
from finlake.jobs.job import Job
from finlake.jobs.tone.scorers import Params, grouped_sentences, needless_inputs, scorer_params, tones_of
from finlake.schemas.calls import CALL_TONE, CALL_TURNS
from finlake.schemas.non_gaap import NON_GAAP_MENTIONS
from finlake.schemas.sources import LEXICONS
from finlake.schemas.text import SENTENCE_SENTIMENT, SENTENCES


def call_tone(
    call_turns: DataFrame,
    sentences: DataFrame,
    non_gaap_mentions: DataFrame,
    sentence_sentiment: DataFrame,
    lexicons: DataFrame,
    params: Params,
) -> DataFrame:
    groups = (
        call_turns.select("doc_id", "turn_no", "part", F.coalesce("role", F.lit("unknown")).alias("role"))
        .withColumn("part", F.explode(F.array("part", F.lit("all"))))
        .withColumn("role", F.explode(F.array("role", F.lit("all"))))
    )
    spoken = sentences.join(groups, ["doc_id", "turn_no"], "inner")
    by_group = grouped_sentences(spoken, non_gaap_mentions, sentence_sentiment, "doc_id", "part", "role")
    return flat_map(by_group, tones_of(lexicons, params), CALL_TONE.columns)


JOB = Job(
    CALL_TONE,
    inputs=(CALL_TURNS, SENTENCES, NON_GAAP_MENTIONS, SENTENCE_SENTIMENT, LEXICONS),
    unit="document",
    version=1,
    build=call_tone,
    params=scorer_params,
    optional=(LEXICONS,),
    ignores=needless_inputs,
)
