"""A row is how much one non-GAAP measure is used, in a year or overall."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.job import Context, job
from finlake.jobs.tone.non_gaap import by_month, by_year_and_overall
from finlake.schemas.non_gaap import NON_GAAP_MIX, NON_GAAP_MONTHLY_MENTIONS


@job(NON_GAAP_MONTHLY_MENTIONS, inputs=["documents", "non_gaap_mentions"], unit="month")
def non_gaap_monthly_mentions(documents: DataFrame, non_gaap_mentions: DataFrame, context: Context) -> DataFrame:
    return (
        by_month(non_gaap_mentions.select("doc_id", "measure"), documents)
        .groupBy(*NON_GAAP_MONTHLY_MENTIONS.key)
        .agg(F.count("*").alias("mentions"), F.count_distinct("doc_id").alias("documents"))
    )


@job(NON_GAAP_MIX, inputs=["non_gaap_monthly_mentions"], unit="table")
def non_gaap_mix(non_gaap_monthly_mentions: DataFrame, context: Context) -> DataFrame:
    all_mentions = F.sum("mentions").over(Window.partitionBy("kind", "year"))
    return (
        by_year_and_overall(non_gaap_monthly_mentions)
        .groupBy("kind", "year", "measure")
        .agg(F.sum("mentions").alias("mentions"), F.sum("documents").alias("documents"))
        .withColumn("share", F.col("mentions") / all_mentions)
        .select(*NON_GAAP_MIX.names)
    )
