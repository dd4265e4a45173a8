"""What the jobs that apply a model share."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.models.model import Model
from finlake.schemas.columns import REJECT_REASON

Encode = Callable[[Model, DataFrame], DataFrame]
"""Adds the model's `vector` to rows that have a `text`, or else a `fault`.

For a model of words, each row also has `word_start` and `word_end`, in characters of its text.
"""


def encoded(encode: Encode, model: Model, rows: DataFrame) -> DataFrame:
    """With the model's name and revision, and a reject's reason where it failed. The rows need a `start_offset`."""
    place = F.format_string("%s failed on the text at offset %s: ", F.lit(model.name), "start_offset")
    return encode(model, rows).withColumns(
        {
            "model": F.lit(model.name),
            "model_revision": F.lit(model.revision),
            REJECT_REASON.name: F.concat(place, "fault"),
        }
    )


def with_sentences(uses: DataFrame, sentences: DataFrame) -> DataFrame:
    """Adds the `text` of each use's sentence."""
    texts = sentences.select("doc_id", F.col("start_offset").alias("sentence_offset"), "text")
    return uses.join(texts, ["doc_id", "sentence_offset"], "inner")


def encoded_uses(encode: Encode, model: Model, uses: DataFrame) -> DataFrame:
    """For uses of words, with offsets in their document, and their sentence's `text` and `sentence_offset`."""
    spans = {f"word_{side}": F.col(f"{side}_offset") - F.col("sentence_offset") for side in ("start", "end")}
    return encoded(encode, model, uses.withColumns(spans))


def is_among(items: tuple[str, ...]) -> Column:
    """Whether a row's `item` or `topic` is one of these. With none named, every row's is."""
    return F.lower("item").isin(*items) | F.col("topic").isin(*items) if items else F.lit(True)
