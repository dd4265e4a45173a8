"""A row is the correlation of two topics' tags over all tagged texts (Jiang and others, 2020, section 5.4)."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import last_known, later
from finlake.jobs.common.years import closing_time, is_of, year_of
from finlake.jobs.job import Context, job
from finlake.schemas.topics import TOPIC_CORRELATIONS, TOPIC_YEARLY_PAIRS


@job(TOPIC_YEARLY_PAIRS, inputs=["documents", "topic_tags"], unit="year")
def topic_yearly_pairs(documents: DataFrame, topic_tags: DataFrame, context: Context) -> DataFrame:
    own = topic_tags.join(documents.select("doc_id", year_of()).where(is_of(context.year)), "doc_id", "inner")
    totals = own.groupBy("year", "label").agg(F.count("*").alias("all_texts"), last_known().alias("known_at"))
    tags = own.where("is_tagged").groupBy("doc_id", "item").agg(F.collect_list("label").alias("labels"))
    pairs = tags.select("labels", F.explode("labels").alias("label")).withColumn("other_label", F.explode("labels"))
    both = pairs.groupBy("label", "other_label").agg(F.count("*").alias("texts"))
    every = totals.crossJoin(totals.select(F.col("label").alias("other_label")))
    rows = every.join(both, ["label", "other_label"], "left").fillna({"texts": 0})
    return rows.withColumn("known_at", later("known_at", closing_time("year"))).select(*TOPIC_YEARLY_PAIRS.names)


@job(TOPIC_CORRELATIONS, inputs=["topic_yearly_pairs"], unit="table")
def topic_correlations(topic_yearly_pairs: DataFrame, context: Context) -> DataFrame:
    """Compute each correlation from counts alone, so that it does not depend on the order of the rows."""
    sums = (F.sum(name).alias(name) for name in ("texts", "all_texts"))
    rows = topic_yearly_pairs.groupBy("label", "other_label").agg(*sums, last_known().alias("known_at"))
    alone = F.max(F.when(F.col("label") == F.col("other_label"), F.col("texts")))
    rows = rows.withColumns(
        {f"{name}_texts": alone.over(Window.partitionBy(name)) for name in ("label", "other_label")}
    )
    own, other, shared = (F.col(name) / F.col("all_texts") for name in ("label_texts", "other_label_texts", "texts"))
    correlation = F.try_divide(shared - own * other, F.sqrt(own * (1 - own) * other * (1 - other)))
    pairs = rows.where(F.col("label") != F.col("other_label"))
    return pairs.withColumn("correlation", correlation).select(*TOPIC_CORRELATIONS.names)
