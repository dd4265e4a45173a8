"""Risk sentences as the topic model takes them."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.encoding import matrix
from finlake.jobs.job import Context, Use
from finlake.jobs.risks.risk_passages import ENCODER
from finlake.schemas.columns import REJECT_REASON
from finlake.udfs.risks.topics import Sentences

TOPIC_ENCODER = Use(ENCODER, when="risks.method=kmeans")


def risk_texts(risk_sentences: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    """Add to each risk sentence its `text`, a `reject_reason`, and a `vector` if the method uses an encoder."""
    rows = risk_sentences.join(sentences.select("doc_id", "start_offset", "text"), ["doc_id", "start_offset"], "inner")
    if ENCODER in context.models:
        return context.encode(ENCODER, rows)
    return rows.withColumn(REJECT_REASON.name, F.lit(None).cast("string"))


def sentences_of(rows: pa.Table) -> Sentences:
    """Convert rows of `risk_texts` for the topic model. The rows must be sorted and contain no rejects."""
    _, report = np.unique(rows["doc_id"].to_pylist(), return_inverse=True)
    vectors = matrix(rows["vector"]) if "vector" in rows.column_names else None
    return Sentences(rows["text"].to_pylist(), report, rows["sentence_no"].to_numpy(), vectors)


def with_evidence(rows: DataFrame, risk_topics: DataFrame, sentences: DataFrame) -> DataFrame:
    """Adds the `keywords` of each row's topic, and the sentence at its `evidence_id` and `evidence_offset`."""
    texts = sentences.select("doc_id", "start_offset", "text").toDF("evidence_id", "evidence_offset", "evidence")
    described = rows.join(F.broadcast(risk_topics.select("topic", "keywords")), "topic", "inner")
    return described.join(texts, ["evidence_id", "evidence_offset"], "inner")
