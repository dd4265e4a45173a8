"""A row is one scorer's tone for one part of a call and one role, with and without non-GAAP sentences."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Context, job, optional
from finlake.jobs.tone.scorers import SENTIMENT, Scorers, gathered_for_deltas, marked_sentences, tones_of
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
    turns = call_turns.select("doc_id", "turn_no", "part", F.coalesce("role", F.lit("unknown")).alias("role"))
    spoken = sentences.where(F.col("turn_no").isNotNull()).select("doc_id", "start_offset", "text", "turn_no")
    # A batch is mostly filings, whose scores need not be shuffled.
    scores = sentence_sentiment.join(F.broadcast(call_turns.select("doc_id")), "doc_id", "left_semi")
    calls = gathered_for_deltas(spoken, non_gaap_mentions, scores, turns=turns).where(F.size("turns") > 0)
    return flat_map(calls, partial(_tones, tones_of(lexicons, context)), CALL_TONE.columns)


def _tones(scorers: Scorers, call: Row) -> Iterator[Row]:
    groups_of_turn = {
        turn["turn_no"]: list(product((turn["part"], "all"), (turn["role"], "all"))) for turn in call["turns"]
    }
    groups = defaultdict(list)
    for number, sentence in enumerate(call["sentences"]):
        for group in groups_of_turn.get(sentence["turn_no"], ()):
            groups[group].append(number)
    for (part, role), row in scorers(marked_sentences(call), groups):
        yield row | {"doc_id": call["doc_id"], "part": part, "role": role}
