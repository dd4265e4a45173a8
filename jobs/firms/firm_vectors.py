"""A row is one firm in one year, as the mean direction of its documents of one corpus."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.years import is_of
from finlake.jobs.firms.firm_texts import firm_means
from finlake.jobs.job import Context, OnRequest, job
from finlake.runtime.progress import log
from finlake.schemas.firms import FIRM_VECTORS


@job(
    FIRM_VECTORS,
    inputs=["firm_documents", "firm_embeddings"],
    unit="year",
    settings=["firms.corpus", "firms.methods"],
    on_request=OnRequest(),
)
def firm_vectors(firm_documents: DataFrame, firm_embeddings: DataFrame, context: Context) -> DataFrame:
    corpus, default = context.settings.firms.corpus, context.settings.firms.methods[0]
    own = firm_embeddings.join(firm_documents.where(is_of(context.year)).drop("corpus"), "doc_id", "inner")
    present = sorted(row.corpus for row in own.select("corpus").distinct().collect())
    if present and corpus not in (None, *present):
        log.warning("firms.corpus is %s, but %s has only %s texts", corpus, context.year, " and ".join(present))
    means = firm_means(own.where(F.col("corpus") == F.lit(corpus or min(present, default=None))), "year")
    return means.withColumn("is_default", F.col("method") == default).select(*FIRM_VECTORS.names)
