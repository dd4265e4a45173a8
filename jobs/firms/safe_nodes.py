"""A row is the SAFE score of one firm's neighbourhood. `safe_scores` uses the same seed, so it is their sum."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.enrichment import Scored, safe_job
from finlake.schemas.firms import SAFE_NODES


@partial(safe_job, SAFE_NODES)
def safe_nodes(scored: Scored) -> Iterator[Row]:
    if found := scored.enrichment:
        nodes, sizes = scored.values.select(["firm", "value"]), np.diff(scored.graph.neighbours.indptr)
        further = {"neighbours": sizes, "p_high": found.p_high, "p_low": found.p_low, "score": found.scores}
        for name, column in further.items():
            nodes = nodes.append_column(name, [column])
        yield from nodes.to_pylist()
