"""What the jobs that give numerals to an encoder share."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.encoding import is_among
from finlake.schemas.numerals import NUMERALS
from finlake.schemas.table import Column
from finlake.udfs.numerals.extraction import QUANTITIES
from finlake.udfs.numerals.masking import masked

OWN_VECTOR = "slice(vector, 4, size(vector))"
"""The encoder's result begins with the entity's start, end and probability."""
_PLACE = NUMERALS.pick("doc_id", "start_offset", "figure_start", "figure_end", "sentence_offset")
_MASKED = (*_PLACE, Column("text", "string", ""), Column("sentence", "string", ""))


def masked_quantities(numerals: DataFrame, sentences: DataFrame, items: tuple[str, ...]) -> DataFrame:
    """Each with its `sentence`, and that as `text` with the figure masked."""
    chosen = sentences.where(is_among(items)).select("doc_id", F.col("start_offset").alias("sentence_offset"), "text")
    quantities = numerals.where(F.col("kind").isin(*QUANTITIES)).select(*(column.name for column in _PLACE))
    return flat_map(quantities.join(chosen, ["doc_id", "sentence_offset"], "inner"), _masked, _MASKED)


def _masked(row: Row) -> Iterator[Row]:
    start, end = (row[name] - row["sentence_offset"] for name in ("figure_start", "figure_end"))
    yield row | {"sentence": row["text"], "text": masked(row["text"], start, end)}
