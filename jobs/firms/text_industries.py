"""A row is a firm's text-based industry in one year: the nearest centre of k-means over all years up to the cut-off."""

import math
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import matrix
from finlake.jobs.common.fitting import is_available_by, last_known_of, later
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.firms import TEXT_INDUSTRIES
from finlake.schemas.settings import FirmsSettings
from finlake.schemas.table import Column
from finlake.udfs.firms.industries import assigned, centres_of

_FITTED_AT = Column("fitted_at", "timestamp", "")


@job(
    TEXT_INDUSTRIES,
    inputs=["firm_vectors"],
    unit="table",
    settings=["firms.industries", "firms.cutoff", "firms.seed"],
    on_request=OnRequest(),
)
def text_industries(firm_vectors: DataFrame, context: Context) -> DataFrame:
    settings = context.settings.firms
    # A year that is under way at the cut-off is left out, as each later call would change its vectors.
    has_ended = F.make_date("year", F.lit(12), F.lit(31)) <= settings.cutoff if settings.cutoff else F.lit(True)
    is_fitted = has_ended & is_available_by(settings.cutoff, "known_at")
    marked = firm_vectors.withColumn("is_fitted", F.coalesce(is_fitted, F.lit(False)))
    if settings.cutoff and marked.where("is_fitted").isEmpty() and not marked.isEmpty():
        raise UsageError(f"no year with texts had ended by firms.cutoff, {settings.cutoff}; set a later date")
    rows = per_group(["method"], partial(_industries, settings), (*TEXT_INDUSTRIES.columns, _FITTED_AT), marked)
    return rows.withColumn("known_at", later("known_at", "fitted_at")).drop("fitted_at")


def _industries(settings: FirmsSettings, firms: pa.Table) -> Iterator[Row]:
    firms = firms.sort_by([("firm", "ascending"), ("year", "ascending")])
    if not len(fitted := firms.filter(firms["is_fitted"])):
        return
    count = settings.industries or math.ceil(math.sqrt(len(fitted["firm"].unique())))
    labels, distances = assigned(matrix(firms["vector"]), centres_of(matrix(fitted["vector"]), count, settings.seed))
    shared = {"cutoff": settings.cutoff, "fitted_at": last_known_of(fitted)}
    for firm, label, distance in zip(firms.drop_columns("vector").to_pylist(), labels, distances, strict=True):
        yield firm | shared | {"industry": str(label + 1), "distance": float(distance)}
