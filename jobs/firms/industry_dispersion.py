"""A row is the mean sum of squares within one industry in one year, as in the SIFI study."""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.industries import Industries, per_year
from finlake.jobs.job import Job, always
from finlake.schemas.firms import FIRM_VECTORS, INDUSTRY_DISPERSION, TEXT_INDUSTRIES


def industry_dispersion(firm_vectors: DataFrame, text_industries: DataFrame) -> DataFrame:
    return per_year(INDUSTRY_DISPERSION, _dispersions, firm_vectors, text_industries)


def _dispersions(year: Industries) -> Iterator[Row]:
    squares = np.bincount(year.labels, ((year.vectors - year.means[year.labels]) ** 2).sum(1))
    for name, firms, total in zip(year.names, np.bincount(year.labels).tolist(), squares.tolist(), strict=True):
        yield {"industry": name, "firms": firms, "dispersion": total / firms if firms > 1 else None}


JOB = Job(
    INDUSTRY_DISPERSION,
    inputs=(FIRM_VECTORS, TEXT_INDUSTRIES),
    unit="table",
    version=1,
    build=industry_dispersion,
    is_on_request=always,
)
