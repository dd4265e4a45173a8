"""The column of `features` that says how far a firm's description of itself has moved since its last one."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.companies import firms_of
from finlake.jobs.common.days import day_number
from finlake.jobs.common.fitting import is_after_cutoff
from finlake.jobs.job import Context, Input, feature_columns, optional
from finlake.schemas.firms import EMBEDDING_SIMILARITY
from finlake.udfs.changes.pairing import DAYS_BACK


@feature_columns(
    [EMBEDDING_SIMILARITY],
    inputs=["documents", optional("companies"), Input("firm_embeddings", back=DAYS_BACK)],
    settings=["firms.methods"],
    position=80,
)
def embedding_similarity(
    documents: DataFrame, companies: DataFrame, firm_embeddings: DataFrame, context: Context
) -> DataFrame:
    dated = firms_of(documents, companies).where(F.col("available_at").isNotNull())
    rows = firm_embeddings.where(F.col("method") == context.settings.firms.methods[0]).join(dated, "doc_id", "inner")
    in_order = Window.partitionBy("firm", "corpus").orderBy("available_at", "doc_id")
    previous = F.when(day_number() - F.lag(day_number()).over(in_order) <= DAYS_BACK, F.lag("vector").over(in_order))
    products = F.zip_with("vector", "previous", lambda now, before: now.cast("double") * before)
    cosine = F.aggregate(products, F.lit(0.0), lambda total, each: total + each)
    is_point_in_time = F.col("fingerprint").isNull() | is_after_cutoff()  # only fitted models have a fingerprint
    return rows.withColumn("previous", previous).where(is_point_in_time).withColumn("embedding_similarity", cosine)
