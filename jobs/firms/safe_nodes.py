"""A row is the SAFE score of one firm's neighbourhood. `safe_scores` uses the same seed, so it is their sum."""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.enrichment import Scored, per_variable
from finlake.jobs.job import Context, OnRequest, job, optional
from finlake.schemas.firms import SAFE_NODES


@job(
    SAFE_NODES,
    inputs=["documents", optional("companies"), optional("fundamentals"), "firm_embeddings"],
    unit="table",
    settings=["safe", "firms.max_age_days"],
    on_request=OnRequest(),
)
def safe_nodes(
    documents: DataFrame, companies: DataFrame, fundamentals: DataFrame, firm_embeddings: DataFrame, context: Context
) -> DataFrame:
    return per_variable(SAFE_NODES, _nodes, documents, companies, fundamentals, firm_embeddings, context.settings)


def _nodes(scored: Scored) -> Iterator[Row]:
    if found := scored.enrichment:
        nodes, sizes = scored.values.select(["firm", "value"]), np.diff(scored.graph.neighbours.indptr)
        further = {"neighbours": sizes, "p_high": found.p_high, "p_low": found.p_low, "score": found.scores}
        for name, column in further.items():
            nodes = nodes.append_column(name, [column])
        yield from nodes.to_pylist()
