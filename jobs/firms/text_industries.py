"""A row is a firm's text-based industry in one year: the nearest centre of k-means over that year's firms.

With a cut-off, one set of centres serves all years. It is fitted on those that had closed by then.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import matrix
from finlake.jobs.common.fitting import last_known_of, later, rows_of
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.firms import TEXT_INDUSTRIES
from finlake.schemas.settings import FirmsSettings
from finlake.schemas.table import Column
from finlake.udfs.drift.groups import Ints
from finlake.udfs.firms.industries import assigned, centres_of
from finlake.udfs.numbering import continued, overlaps

_FITTED_AT = Column("fitted_at", "timestamp", "")
_LEAST_OVERLAP = 0.25


@job(
    TEXT_INDUSTRIES,
    inputs=["firm_vectors"],
    unit="year",
    whole_if="firms.cutoff",
    continues=True,
    settings=["firms.industries", "firms.cutoff", "firms.seed"],
    on_request=OnRequest(),
)
def text_industries(firm_vectors: DataFrame, context: Context) -> DataFrame:
    settings = context.settings.firms
    # A year that is under way at the cut-off is left out, as each later call would change its vectors.
    has_ended = F.make_date("year", F.lit(12), F.lit(31)) <= settings.cutoff if settings.cutoff else F.lit(True)
    marked = firm_vectors.withColumn("is_fitted", F.coalesce(has_ended, F.lit(False)))
    if settings.cutoff and marked.where("is_fitted").isEmpty() and not marked.isEmpty():
        raise UsageError(f"no year with texts had ended by firms.cutoff, {settings.cutoff}; set a later date")
    previous = context.previous or rows_of(context, TEXT_INDUSTRIES)
    columns = (*TEXT_INDUSTRIES.columns, _FITTED_AT)
    rows = per_group(["method"], partial(_industries, settings), columns, marked, previous)
    return rows.withColumn("known_at", later("known_at", "fitted_at")).drop("fitted_at")


def _industries(settings: FirmsSettings, firms: pa.Table, previous: pa.Table) -> Iterator[Row]:
    firms = firms.sort_by([("firm", "ascending"), ("year", "ascending")])
    if not len(fitted := firms.filter(firms["is_fitted"])):
        return
    is_alike = pc.field("corpus") == pc.min(fitted["corpus"])  # a year of calls cannot join the industries of 10-Ks
    firms, fitted = firms.filter(is_alike), fitted.filter(is_alike)
    count = settings.industries or math.ceil(math.sqrt(len(fitted["firm"].unique())))
    labels, distances = assigned(matrix(firms["vector"]), centres_of(matrix(fitted["vector"]), count, settings.seed))
    highest = max(previous["highest_number"].to_pylist(), default=0)
    numbers = _numbers(firms["firm"].to_pylist(), labels, previous, highest)
    shared = {"fitted_at": last_known_of(fitted), "highest_number": max(highest, *numbers)}
    for firm, label, distance in zip(firms.drop_columns("vector").to_pylist(), labels, distances, strict=True):
        yield firm | shared | {"industry": str(numbers[label]), "distance": float(distance)}


def _numbers(firms: list[str], labels: Ints, previous: pa.Table, highest: int) -> list[int]:
    """An industry is last year's if they have enough firms in common, among the firms that both years have."""
    before = dict(zip(previous["firm"].to_pylist(), map(int, previous["industry"].to_pylist()), strict=True))
    earlier = sorted(set(before.values()))
    formerly = np.array([earlier.index(before[firm]) if firm in before else -1 for firm in firms])
    return continued(overlaps(labels, formerly, len(earlier)), earlier, highest, _LEAST_OVERLAP)
