"""One vector for a firm that has several documents in a period."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import last_known


def firm_means(embedded: DataFrame, period: str) -> DataFrame:
    """Average `firm_embeddings` into one unit vector per firm and period, with the firm's latest name and codes."""
    in_order = F.sort_array(F.collect_list(F.struct("doc_id", "vector")))  # a sum of floats depends on their order
    latest = (
        F.max(F.when(F.col(name).isNotNull(), F.struct("day", "doc_id", name)))[name].alias(name)
        for name in ("cik", "ticker", "company", "sic")
    )
    grouped = embedded.groupBy("corpus", "method", "cutoff", period, "firm").agg(
        in_order.alias("parts"), last_known().alias("known_at"), *latest
    )
    vectors = F.col("parts.vector")
    total = F.aggregate(
        F.slice(vectors, 2, F.size(vectors)), vectors[0], lambda sums, each: F.zip_with(sums, each, lambda a, b: a + b)
    )
    summed = grouped.withColumn("total", total).where(F.exists("total", lambda each: each != 0))
    return summed.withColumns({"vector": unit("total"), "doc_ids": F.col("parts.doc_id")}).drop("parts", "total")


def unit(vector: str) -> Column:
    """The vector scaled to length 1. With the length as a column, Spark would compute it again for each element."""
    return F.aggregate(
        vector,
        F.lit(0.0),
        lambda squares, each: squares + each * each,
        lambda squares: F.transform(vector, lambda each: F.try_divide(each, F.sqrt(squares)).cast("float")),
    )
