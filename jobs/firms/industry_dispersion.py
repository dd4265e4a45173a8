"""A row is the mean sum of squares within one industry in one year, as in the SIFI study."""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.industries import Industries, per_year
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.firms import INDUSTRY_DISPERSION


@job(INDUSTRY_DISPERSION, inputs=["firm_vectors", "text_industries"], unit="table", on_request=OnRequest())
def industry_dispersion(firm_vectors: DataFrame, text_industries: DataFrame, context: Context) -> DataFrame:
    return per_year(INDUSTRY_DISPERSION, _dispersions, firm_vectors, text_industries)


def _dispersions(year: Industries) -> Iterator[Row]:
    squares = np.bincount(year.labels, ((year.vectors - year.means[year.labels]) ** 2).sum(1))
    for name, firms, total in zip(year.names, np.bincount(year.labels).tolist(), squares.tolist(), strict=True):
        yield {"industry": name, "firms": firms, "dispersion": total / firms if firms > 1 else None}
