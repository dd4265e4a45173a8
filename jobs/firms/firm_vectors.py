"""A row is one firm in one year, as the mean direction of its documents of one corpus."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.companies import firms_of
from finlake.jobs.firms.firm_texts import firm_means
from finlake.jobs.job import Context, OnRequest, job, optional
from finlake.schemas.firms import FIRM_VECTORS


@job(
    FIRM_VECTORS,
    inputs=["documents", optional("companies"), "firm_embeddings"],
    unit="table",
    settings=["firms.corpus", "firms.methods"],
    on_request=OnRequest(),
)
def firm_vectors(documents: DataFrame, companies: DataFrame, firm_embeddings: DataFrame, context: Context) -> DataFrame:
    corpus, default = context.settings.firms.corpus, context.settings.firms.methods[0]
    present = sorted(row.corpus for row in firm_embeddings.select("corpus").distinct().collect())
    if present and corpus not in (None, *present):
        raise UsageError(f"firms.corpus is {corpus}, but the lake has only {' and '.join(present)} texts")
    embeddings = firm_embeddings.where(F.col("corpus") == F.lit(corpus or min(present, default=None)))
    means = firm_means(embeddings.join(firms_of(documents, companies), "doc_id", "inner"), "year")
    return means.withColumn("is_default", F.col("method") == default).select(*FIRM_VECTORS.names)
