"""A row is the total SAFE score (Baryshnikova, 2016) of one variable in one embedding and period."""

from collections.abc import Iterator

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.enrichment import Scored, per_variable
from finlake.jobs.job import Context, OnRequest, job, optional
from finlake.schemas.firms import SAFE_SCORES


@job(
    SAFE_SCORES,
    inputs=["documents", optional("companies"), optional("fundamentals"), "firm_embeddings"],
    unit="table",
    settings=["safe", "firms.max_age_days"],
    on_request=OnRequest(),
)
def safe_scores(
    documents: DataFrame, companies: DataFrame, fundamentals: DataFrame, firm_embeddings: DataFrame, context: Context
) -> DataFrame:
    return per_variable(SAFE_SCORES, _total, documents, companies, fundamentals, firm_embeddings, context.settings)


def _total(scored: Scored) -> Iterator[Row]:
    graph, firms = scored.graph, len(scored.values)
    row: Row = {"firms": firms, "epsilon": graph.epsilon, "components": graph.components, "reason": scored.reason}
    if graph.neighbours is not None:
        row["mean_neighbours"] = graph.neighbours.nnz / firms
    if found := scored.enrichment:
        total = float(found.totals[0])
        row |= {"total_score": total, "baseline": found.baseline, "ratio": total / found.baseline}
        row |= {"p_value": found.p_value}
    yield row
