"""A row is a paired t-test of tone without non-GAAP sentences against tone with them (Taylor and Keselj, table 1).

Unlike the paper's, it is clustered by company, since a company repeats much of its report each year.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.companies import company_key, firms_of
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, job, optional
from finlake.jobs.tone.non_gaap import by_month, by_year_and_overall
from finlake.schemas.non_gaap import NON_GAAP_MONTHLY_DELTAS, NON_GAAP_TESTS
from finlake.udfs.tone.paired import Cluster, Moments, moments_of, paired_test


@job(NON_GAAP_MONTHLY_DELTAS, inputs=["documents", "non_gaap_deltas", optional("companies")], unit="month", version=2)
def non_gaap_monthly_deltas(
    documents: DataFrame, non_gaap_deltas: DataFrame, companies: DataFrame, context: Context
) -> DataFrame:
    firm = F.coalesce(company_key(), F.concat(F.lit("document "), "doc_id"))  # a bare id could equal a CIK
    groups = (
        by_month(non_gaap_deltas.where(F.col("delta").isNotNull()), documents)
        .join(firms_of(documents, companies).select("doc_id", firm.alias("firm")), "doc_id", "inner")
        .groupBy(*NON_GAAP_MONTHLY_DELTAS.key)
        .agg(
            F.collect_list(F.struct("firm", "delta")).alias("deltas"),
            F.count_if(F.col("non_gaap_sentences") > 0).alias("documents_with_mentions"),
            F.max("model").alias("model"),
        )
    )
    return flat_map(groups, _summed, NON_GAAP_MONTHLY_DELTAS.columns)


@job(NON_GAAP_TESTS, inputs=["non_gaap_monthly_deltas"], unit="table", version=2)
def non_gaap_tests(non_gaap_monthly_deltas: DataFrame, context: Context) -> DataFrame:
    months, key = by_year_and_overall(non_gaap_monthly_deltas), NON_GAAP_TESTS.key
    totals = months.groupBy(*key).agg(
        F.collect_list(F.struct(*Moments._fields)).alias("months"),
        *(F.sum(name).alias(name) for name in ("documents", "documents_with_mentions")),
        F.max("model").alias("model"),
    )
    clusters = (
        months.select(*key, F.inline("firms"))
        .groupBy(*key, "firm")
        .agg(F.sum("documents").alias("documents"), exact_sum(F.col("total")).alias("total"))
        .groupBy(F.struct(*key).alias("test"))  # in a struct, one NULL year joins another
        .agg(F.collect_list(F.struct(*Cluster._fields)).alias("clusters"))
    )
    return flat_map(totals.join(clusters, F.struct(*key) == F.col("test"), "inner"), _test, NON_GAAP_TESTS.columns)


def _summed(group: Row) -> Iterator[Row]:
    by_firm = defaultdict(list)
    for each in group["deltas"]:
        by_firm[each["firm"]].append(each["delta"])
    firms = [{"firm": firm, "documents": len(own), "total": math.fsum(own)} for firm, own in sorted(by_firm.items())]
    yield group | moments_of([each["delta"] for each in group["deltas"]])._asdict() | {"firms": firms}


def _test(group: Row) -> Iterator[Row]:
    months, clusters = [Moments(**each) for each in group["months"]], [Cluster(**each) for each in group["clusters"]]
    yield group | vars(paired_test(months, clusters))
