"""A row is a paired t-test of tone without non-GAAP sentences against tone with them (Taylor and Keselj, table 1)."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Context, job
from finlake.jobs.tone.non_gaap import by_month, by_year_and_overall
from finlake.schemas.non_gaap import NON_GAAP_MONTHLY_DELTAS, NON_GAAP_TESTS
from finlake.udfs.tone.paired import Moments, moments_of, paired_test


@job(NON_GAAP_MONTHLY_DELTAS, inputs=["documents", "non_gaap_deltas"], unit="month")
def non_gaap_monthly_deltas(documents: DataFrame, non_gaap_deltas: DataFrame, context: Context) -> DataFrame:
    groups = (
        by_month(non_gaap_deltas.where(F.col("delta").isNotNull()), documents)
        .groupBy(*NON_GAAP_MONTHLY_DELTAS.key)
        .agg(
            F.collect_list("delta").alias("deltas"),
            F.count_if(F.col("non_gaap_sentences") > 0).alias("documents_with_mentions"),
            F.max("model").alias("model"),
        )
    )
    return flat_map(groups, _summed, NON_GAAP_MONTHLY_DELTAS.columns)


@job(NON_GAAP_TESTS, inputs=["non_gaap_monthly_deltas"], unit="table")
def non_gaap_tests(non_gaap_monthly_deltas: DataFrame, context: Context) -> DataFrame:
    groups = (
        by_year_and_overall(non_gaap_monthly_deltas)
        .groupBy("kind", "scorer", "year")
        .agg(
            F.collect_list(F.struct(*Moments._fields)).alias("months"),
            *(F.sum(name).alias(name) for name in ("documents", "documents_with_mentions")),
            F.max("model").alias("model"),
        )
    )
    return flat_map(groups, _test, NON_GAAP_TESTS.columns)


def _summed(group: Row) -> Iterator[Row]:
    yield group | moments_of(group["deltas"])._asdict()


def _test(group: Row) -> Iterator[Row]:
    yield group | vars(paired_test([Moments(**month) for month in group["months"]]))
