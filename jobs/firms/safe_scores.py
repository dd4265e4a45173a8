"""A row is the total SAFE score (Baryshnikova, 2016) of one variable in one embedding and period."""

from collections.abc import Iterator
from functools import partial

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.enrichment import Scored, safe_job
from finlake.schemas.firms import SAFE_SCORES


@partial(safe_job, SAFE_SCORES)
def safe_scores(scored: Scored) -> Iterator[Row]:
    graph, firms = scored.graph, len(scored.values)
    row: Row = {"firms": firms, "epsilon": graph.epsilon, "components": graph.components, "reason": scored.reason}
    if graph.neighbours is not None:
        row["mean_neighbours"] = graph.neighbours.nnz / firms
    if found := scored.enrichment:
        total = float(found.totals[0])
        row |= {"total_score": total, "baseline": found.baseline, "ratio": total / found.baseline}
        row |= {"p_value": found.p_value}
    yield row
