"""A row is the enrichment of one firm's neighbourhood. The same seed makes the scores add up to `safe_scores`."""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row
from finlake.jobs.firms.enrichment import Params, Scored, params_of, per_variable
from finlake.jobs.job import Job, always
from finlake.schemas.firms import FIRM_EMBEDDINGS, SAFE_NODES
from finlake.schemas.market import COMPANIES, FUNDAMENTALS
from finlake.schemas.sources import DOCUMENTS


def safe_nodes(
    documents: DataFrame, companies: DataFrame, fundamentals: DataFrame, firm_embeddings: DataFrame, params: Params
) -> DataFrame:
    return per_variable(SAFE_NODES, _nodes, documents, companies, fundamentals, firm_embeddings, params)


def _nodes(scored: Scored) -> Iterator[Row]:
    if found := scored.enrichment:
        nodes, sizes = scored.values.select(["firm", "value"]), np.diff(scored.graph.neighbours.indptr)
        further = {"neighbours": sizes, "p_high": found.p_high, "p_low": found.p_low, "score": found.scores}
        for name, column in further.items():
            nodes = nodes.append_column(name, [column])
        yield from nodes.to_pylist()


JOB = Job(
    SAFE_NODES,
    inputs=(DOCUMENTS, COMPANIES, FUNDAMENTALS, FIRM_EMBEDDINGS),
    unit="table",
    version=1,
    build=safe_nodes,
    params=params_of,
    optional=(COMPANIES, FUNDAMENTALS),
    is_on_request=always,
)
