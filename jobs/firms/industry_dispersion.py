"""A row is the mean sum of squares within one industry in one year, as in the SIFI study."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.industries import Industries, industries_job
from finlake.schemas.firms import INDUSTRY_DISPERSION


@partial(industries_job, INDUSTRY_DISPERSION)
def industry_dispersion(year: Industries) -> Iterator[Row]:
    squares = np.bincount(year.labels, ((year.vectors - year.means[year.labels]) ** 2).sum(1))
    for name, firms, total in zip(year.names, np.bincount(year.labels).tolist(), squares.tolist(), strict=True):
        yield {"industry": name, "firms": firms, "dispersion": total / firms if firms > 1 else None}
