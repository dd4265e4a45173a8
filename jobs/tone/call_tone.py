"""A row is one scorer's tone for one part of a call and one role, with and without non-GAAP sentences."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.word_lists import DATES_INPUT, LEXICONS_INPUT, WORD_LIST_PACKAGES, with_available_at
from finlake.jobs.job import Context, job
from finlake.jobs.tone.scorers import (
    SCORER_SETTINGS,
    SENTIMENT,
    Scorers,
    gathered_for_deltas,
    marked_sentences,
    tones_of,
)
from finlake.schemas.calls import CALL_TONE


@job(
    CALL_TONE,
    inputs=["call_turns", "sentences", "non_gaap_mentions", SENTIMENT, LEXICONS_INPUT, DATES_INPUT],
    unit="document",
    version=2,
    settings=SCORER_SETTINGS,
    packages=WORD_LIST_PACKAGES,
)
def call_tone(
    call_turns: DataFrame,
    sentences: DataFrame,
    non_gaap_mentions: DataFrame,
    sentence_sentiment: DataFrame,
    lexicons: DataFrame,
    documents: DataFrame,
    context: Context,
) -> DataFrame:
    turns = call_turns.select("doc_id", "turn_no", "part", F.coalesce("role", F.lit("unknown")).alias("role"))
    spoken = sentences.where(F.col("turn_no").isNotNull()).select("doc_id", "start_offset", "text", "turn_no")
    # A batch is mostly filings, whose scores need not be shuffled.
    scores = sentence_sentiment.join(F.broadcast(call_turns.select("doc_id")), "doc_id", "left_semi")
    calls = gathered_for_deltas(spoken, non_gaap_mentions, scores, turns=turns).where(F.size("turns") > 0)
    return flat_map(
        with_available_at(calls, documents), partial(_tones, tones_of(lexicons, context)), CALL_TONE.columns
    )


def _tones(scorers: Scorers, call: Row) -> Iterator[Row]:
    groups_of_turn = {
        turn["turn_no"]: list(product((turn["part"], "all"), (turn["role"], "all"))) for turn in call["turns"]
    }
    groups = defaultdict(list)
    for number, sentence in enumerate(call["sentences"]):
        for group in groups_of_turn.get(sentence["turn_no"], ()):
            groups[group].append(number)
    for (part, role), row in scorers(marked_sentences(call), groups, call["available_at"]):
        yield row | {"doc_id": call["doc_id"], "part": part, "role": role}
