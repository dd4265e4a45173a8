"""A row is the distance between the centres of two industries in one year, as in the SIFI study."""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.industries import Industries, per_year
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.firms import INDUSTRY_DISTANCES


@job(INDUSTRY_DISTANCES, inputs=["firm_vectors", "text_industries"], unit="table", on_request=OnRequest())
def industry_distances(firm_vectors: DataFrame, text_industries: DataFrame, context: Context) -> DataFrame:
    return per_year(INDUSTRY_DISTANCES, _distances, firm_vectors, text_industries)


def _distances(year: Industries) -> Iterator[Row]:
    for name, mean in zip(year.names, year.means, strict=True):
        for other, distance in zip(year.names, np.linalg.norm(year.means - mean, axis=1).tolist(), strict=True):
            if other != name:
                yield {"industry": name, "other_industry": other, "distance": distance}
