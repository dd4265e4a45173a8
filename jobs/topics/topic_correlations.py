"""A row is the correlation of two topics' tags over all tagged texts (Jiang and others, 2020, section 5.4)."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.job import Context, job
from finlake.schemas.topics import TOPIC_CORRELATIONS


@job(TOPIC_CORRELATIONS, inputs=["topic_tags"], unit="table")
def topic_correlations(topic_tags: DataFrame, context: Context) -> DataFrame:
    """Compute each correlation from counts alone, so that it does not depend on the order of the rows."""
    totals = topic_tags.groupBy("label").agg(F.count("*").alias("all"), F.count_if("is_tagged").alias("own"))
    others = totals.select(F.col("label").alias("other_label"), F.col("own").alias("other"))
    tags = topic_tags.where("is_tagged").groupBy("doc_id", "item").agg(F.collect_list("label").alias("labels"))
    pairs = tags.select("labels", F.explode("labels").alias("label")).withColumn("other_label", F.explode("labels"))
    both = pairs.groupBy("label", "other_label").agg(F.count("*").alias("texts"))
    rows = totals.crossJoin(others).where(F.col("label") != F.col("other_label"))
    rows = rows.join(both, ["label", "other_label"], "left").fillna({"texts": 0})
    own, other, shared = (F.col(name) / F.col("all") for name in ("own", "other", "texts"))
    correlation = F.try_divide(shared - own * other, F.sqrt(own * (1 - own) * other * (1 - other)))
    return rows.withColumn("correlation", correlation).select(*TOPIC_CORRELATIONS.names)
