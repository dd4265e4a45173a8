"""A row is how much one non-GAAP measure is used, in a year or overall."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.job import Context, job
from finlake.jobs.tone.non_gaap import by_year_and_overall
from finlake.schemas.non_gaap import NON_GAAP_MIX


@job(NON_GAAP_MIX, inputs=["documents", "non_gaap_mentions"], unit="table")
def non_gaap_mix(documents: DataFrame, non_gaap_mentions: DataFrame, context: Context) -> DataFrame:
    all_mentions = F.sum("mentions").over(Window.partitionBy("kind", "year"))
    return (
        by_year_and_overall(non_gaap_mentions.select("doc_id", "measure"), documents)
        .groupBy("kind", "year", "measure")
        .agg(F.count("*").alias("mentions"), F.count_distinct("doc_id").alias("documents"))
        .withColumn("share", F.col("mentions") / all_mentions)
        .select(*NON_GAAP_MIX.names)
    )
