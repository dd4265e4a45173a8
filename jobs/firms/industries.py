"""Groups the firms of each year into industries, both by their texts and by two-digit SIC code."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import matrix
from finlake.jobs.common.fitting import last_known_of
from finlake.jobs.job import Context, Job, OnRequest, job
from finlake.schemas.table import Table
from finlake.udfs.drift.groups import Floats, Ints
from finlake.udfs.firms.industries import means_of

Measure = Callable[["Industries"], Iterable[Row]]
_GROUP_KEY = ["year", "method", "scheme"]


@dataclass(frozen=True)
class Industries:
    names: list[str]
    means: Floats
    """The mean vector of each industry, one per row."""
    vectors: Floats
    """The vector of each firm, one per row."""
    labels: Ints


def industries_job(table: Table, measure: Measure) -> Job:
    """The job that stores in this table what `measure` makes of each year's industries."""
    declare = job(table, inputs=["firm_vectors", "text_industries"], unit="year", on_request=OnRequest())
    return declare(partial(_per_year, table, measure))


def _per_year(
    table: Table, measure: Measure, firm_vectors: DataFrame, text_industries: DataFrame, context: Context
) -> DataFrame:
    firm_year = F.struct("firm", "year", "method").alias("firm_year")  # a struct joins where the year is NULL too
    by_text = text_industries.select(firm_year, "year", "method", "industry", "known_at").join(
        firm_vectors.select(firm_year, "firm", "vector"), "firm_year", "inner"
    )
    by_sic = firm_vectors.where(F.col("sic").isNotNull()).withColumn("industry", F.substring("sic", 1, 2))
    text, sic = (
        rows.select("year", "method", F.lit(scheme).alias("scheme"), "firm", "industry", "known_at", "vector")
        for scheme, rows in (("text", by_text), ("sic2", by_sic))
    )
    return per_group(_GROUP_KEY, partial(_measured, measure), table.columns, text.union(sic))


def _measured(measure: Measure, firms: pa.Table) -> Iterator[Row]:
    firms = firms.sort_by("firm")
    names, labels = np.unique(firms["industry"].to_pylist(), return_inverse=True)
    vectors = matrix(firms["vector"])
    shared = {name: firms[name][0].as_py() for name in _GROUP_KEY} | {"known_at": last_known_of(firms)}
    return (shared | row for row in measure(Industries(names.tolist(), means_of(vectors, labels), vectors, labels)))
