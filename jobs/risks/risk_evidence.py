"""What a listed topic is shown with."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def with_evidence(rows: DataFrame, risk_topics: DataFrame, sentences: DataFrame) -> DataFrame:
    """Add the `keywords` of each row's topic, and the sentence at its `evidence_id` and `evidence_offset`."""
    texts = sentences.select("doc_id", "start_offset", "text").toDF("evidence_id", "evidence_offset", "evidence")
    keywords = risk_topics.select("vintage", "topic", "keywords")
    described = rows.join(F.broadcast(keywords), ["vintage", "topic"], "inner")
    return described.join(texts, ["evidence_id", "evidence_offset"], "inner")
