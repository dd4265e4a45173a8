"""A row is the distance between the centres of two industries in one year, as in the SIFI study."""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.industries import Industries, per_year
from finlake.jobs.job import Job, always
from finlake.schemas.firms import FIRM_VECTORS, INDUSTRY_DISTANCES, TEXT_INDUSTRIES


def industry_distances(firm_vectors: DataFrame, text_industries: DataFrame) -> DataFrame:
    return per_year(INDUSTRY_DISTANCES, _distances, firm_vectors, text_industries)


def _distances(year: Industries) -> Iterator[Row]:
    for name, mean in zip(year.names, year.means, strict=True):
        for other, distance in zip(year.names, np.linalg.norm(year.means - mean, axis=1).tolist(), strict=True):
            if other != name:
                yield {"industry": name, "other_industry": other, "distance": distance}


JOB = Job(
    INDUSTRY_DISTANCES,
    inputs=(FIRM_VECTORS, TEXT_INDUSTRIES),
    unit="table",
    version=1,
    build=industry_distances,
    is_on_request=always,
)
