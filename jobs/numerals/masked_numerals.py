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
"""SQL for the numeral's vector. The encoder's output has the entity's start, end and probability before it."""
_POSITION_COLUMNS = NUMERALS.pick("doc_id", "start_offset", "figure_start", "figure_end", "sentence_offset")
_MASKED_COLUMNS = (*_POSITION_COLUMNS, Column("text", "string", ""), Column("sentence", "string", ""))


def masked_quantities(numerals: DataFrame, sentences: DataFrame, items: tuple[str, ...]) -> DataFrame:
    """Each quantity with its `sentence`, and with that sentence as `text`, in which the figure is masked."""
    covered = sentences.where(is_among(items)).select("doc_id", F.col("start_offset").alias("sentence_offset"), "text")
    quantities = numerals.where(F.col("kind").isin(*QUANTITIES)).select(*(column.name for column in _POSITION_COLUMNS))
    return flat_map(quantities.join(covered, ["doc_id", "sentence_offset"], "inner"), _masked, _MASKED_COLUMNS)


def _masked(row: Row) -> Iterator[Row]:
    start, end = (row[name] - row["sentence_offset"] for name in ("figure_start", "figure_end"))
    yield row | {"sentence": row["text"], "text": masked(row["text"], start, end)}
