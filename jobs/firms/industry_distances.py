"""A row is the distance between the centres of two industries in one year, as in the SIFI study."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.industries import Industries, industries_job
from finlake.schemas.firms import INDUSTRY_DISTANCES


@partial(industries_job, INDUSTRY_DISTANCES)
def industry_distances(year: Industries) -> Iterator[Row]:
    for name, mean in zip(year.names, year.means, strict=True):
        for other, distance in zip(year.names, np.linalg.norm(year.means - mean, axis=1).tolist(), strict=True):
            if other != name:
                yield {"industry": name, "other_industry": other, "distance": distance}
