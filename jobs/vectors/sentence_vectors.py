"""A row is the vector of one sentence, pooled as the model's authors pool it."""

from pyspark.sql import DataFrame

from finlake.jobs.common.encoding import is_among
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.vectors import SENTENCE_VECTORS


@job(
    SENTENCE_VECTORS,
    inputs=["sentences"],
    unit="document",
    settings=["sentence_vectors.items"],
    models=["sentence_vectors"],
    on_request=OnRequest(),
)
def sentence_vectors(sentences: DataFrame, context: Context) -> DataFrame:
    texts = sentences.where(is_among(context.settings.sentence_vectors.items)).select("doc_id", "start_offset", "text")
    return context.encode("sentence_vectors", texts).select(*SENTENCE_VECTORS.names, REJECT_REASON.name)
