"""A row is one speaker's turn in a call."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.job import Context, job
from finlake.jobs.text.spans import rows_of_spans
from finlake.schemas.calls import CALL_TURNS


@job(CALL_TURNS, inputs=["documents"], unit="document")
def call_turns(documents: DataFrame, context: Context) -> DataFrame:
    turns = F.transform("turns", lambda turn, index: turn.withField("turn_no", index + 1))
    return rows_of_spans(documents.select("doc_id", "text", turns.alias("spans")), CALL_TURNS)
