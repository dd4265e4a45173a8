"""The texts that get topics."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.attributes import stated_attributes
from finlake.jobs.common.encoding import Encode, encoded, is_among
from finlake.models.model import Model
from finlake.models.roles import sentence_encoder
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.settings import Settings, TopicsSettings
from finlake.schemas.table import Table
from finlake.schemas.text import SECTIONS

_OPENING, _LONGEST = 500, 20_000
"""Characters that the sentence encoder reads, and that words are counted in."""


@dataclass(frozen=True)
class Params:
    topics: TopicsSettings
    model: Model | None


def topic_params(settings: Settings) -> Params:
    topics = settings.topics
    if topics.seeding == "words":
        return Params(topics, None)
    return Params(topics, sentence_encoder(topics.model, topics.revision, topics.precision, "topics.model"))


def needless_sections(settings: Settings) -> tuple[Table, ...]:
    return () if settings.topics.items else (SECTIONS,)


def topic_texts(documents: DataFrame, sections: DataFrame, chosen: TopicsSettings) -> DataFrame:
    """Each with its `headline`, `metadata`, and the two and its text as `body`."""
    said, nothing = stated_attributes(), F.lit(None).cast("string")
    headline = F.coalesce(*(F.try_element_at(said, F.lit(name)) for name in chosen.headline), F.lit(""))
    metadata = (F.concat(F.lit(f"{name} "), F.try_element_at(said, F.lit(name))) for name in chosen.metadata)
    described = documents.withColumns({"headline": headline, "metadata": F.array_compact(F.array(nothing, *metadata))})
    whole = described.where(F.col("kind").isin(*chosen.kinds)).withColumn("item", nothing)
    parts = sections.where(is_among(chosen.items) & F.col("is_preferred") & F.col("status").isin("found", "suspect"))
    parts = parts.join(described.select("doc_id", "metadata", "available_at"), "doc_id", "inner")
    body = F.trim(F.regexp_replace(F.concat_ws(" ", "headline", F.substring("text", 1, _LONGEST)), r"\s+", " "))
    columns = ("doc_id", "item", "headline", "metadata", "available_at", body.alias("body"))
    return whole.select(*columns).union(parts.withColumn("headline", F.lit("")).select(*columns))


def with_openings(encode: Encode, model: Model | None, texts: DataFrame) -> DataFrame:
    """Adds the `vector` of each one's opening, or a reject's reason."""
    if not model:
        return texts.withColumn(REJECT_REASON.name, F.lit(None).cast("string"))
    return encoded(
        encode, model, texts.withColumns({"text": F.substring("body", 1, _OPENING), "start_offset": F.lit(0)})
    )
