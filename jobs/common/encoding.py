"""What the jobs that apply a model share."""

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row
from finlake.jobs.job import Context
from finlake.schemas.columns import REJECT_REASON
from finlake.udfs.drift.groups import Floats


def with_sentences(uses: DataFrame, sentences: DataFrame) -> DataFrame:
    """Add to each use of a word the `text` of its sentence."""
    texts = sentences.select("doc_id", F.col("start_offset").alias("sentence_offset"), "text")
    return uses.join(texts, ["doc_id", "sentence_offset"], "inner")


def encoded_uses(context: Context, model: str, uses: DataFrame) -> DataFrame:
    """Add a `vector` to each use of a word. A use needs its offsets and its sentence's `text` and offset."""
    spans = {f"word_{side}": F.col(f"{side}_offset") - F.col("sentence_offset") for side in ("start", "end")}
    return context.encode(model, uses.withColumns(spans))


def in_order(uses: pa.Table) -> pa.Table:
    """Sort by document and offset. Spark's row order varies between runs, and seeded results must not."""
    return uses.sort_by([("doc_id", "ascending"), ("start_offset", "ascending")])


def encoded_only(uses: pa.Table) -> pa.Table:
    return uses.filter(uses["vector"].is_valid())


def rejects_among(uses: pa.Table) -> list[Row]:
    rejects: list[Row] = uses.select(["doc_id", REJECT_REASON.name]).drop_null().to_pylist()
    return rejects


def matrix(vectors: pa.ChunkedArray) -> Floats:
    return np.reshape(vectors.combine_chunks().flatten().to_numpy(), (len(vectors), -1))


def is_among(items: tuple[str, ...]) -> Column:
    """Whether a row's `item` or `topic` is in `items`. Always true if `items` is empty."""
    return F.lower("item").isin(*items) | F.col("topic").isin(*items) if items else F.lit(True)
