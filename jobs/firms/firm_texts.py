"""The texts that describe firms."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.companies import firms_of

OPENING_WORDS = 350
"""About as many words as fit into the 512 tokens that the method `tuned` reads."""


def firm_texts(documents: DataFrame, sections: DataFrame, companies: DataFrame) -> DataFrame:
    """The documents that describe a firm: `text`, `corpus`, risk factors as `risks`, and all of `firms_of`."""
    found = sections.where(F.col("is_preferred") & (F.col("status") == "found"))
    filed = (
        found.where(F.col("topic").isin("business", "risk_factors"))
        .groupBy("doc_id")
        .agg(_joined("business").alias("text"), _joined("risk_factors").alias("risks"))
        .withColumn("corpus", F.lit("business"))
    )
    others = documents.where(F.col("kind") == "other").join(sections, "doc_id", "left_anti")
    wholes = documents.where(F.col("kind") == "call").union(others.select(*documents.columns))
    calls = documents.where(F.col("kind") == "call")
    texts = filed.join(calls, "doc_id", "left_anti").unionByName(
        wholes.select("doc_id", F.col("kind").alias("corpus"), "text"), allowMissingColumns=True
    )
    return texts.where(F.col("text").rlike(r"\p{L}")).join(firms_of(documents, companies), "doc_id", "inner")


def opening() -> Column:
    return F.array_join(F.slice(F.split(F.trim(F.substring("text", 1, 20_000)), r"\s+"), 1, OPENING_WORDS), " ")


def _joined(topic: str) -> Column:
    parts = F.collect_list(F.when(F.col("topic") == topic, F.struct("start_offset", "text")))
    return F.array_join(F.sort_array(parts)["text"], "\n\n")
