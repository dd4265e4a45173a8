"""A row is one of the firms nearest to a document, among those whose texts were public when it was."""

from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import per_group
from finlake.jobs.common.encoding import matrix
from finlake.jobs.firms.cross_sections import INPUTS, SETTINGS, cross_sections, in_time_order, known_with_peers
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.peers import DOCUMENT_PEERS
from finlake.schemas.settings import FirmsSettings
from finlake.udfs.firms.cross_section import nearest_first, peer_threshold

_LEAST_PEERS = 5
"""Hoberg and Phillips leave a firm without peers if none is close. Its peers' tone would then be missing."""
_OF_PEER = {"doc_id": "peer_id"} | {name: f"peer_{name}" for name in ("firm", "cik", "ticker", "company")}


@job(DOCUMENT_PEERS, inputs=INPUTS, unit="document", settings=[*SETTINGS, "firms.peers"], on_request=OnRequest())
def document_peers(
    firm_documents: DataFrame, firm_embeddings: DataFrame, carried_embeddings: DataFrame, context: Context
) -> DataFrame:
    rows = cross_sections(firm_documents, firm_embeddings, carried_embeddings, context)
    return per_group(["year", "corpus"], partial(peers_in, context.settings.firms), DOCUMENT_PEERS.columns, rows)


def peers_in(settings: FirmsSettings, rows: pa.Table) -> pa.Table:
    rows, timeline, due = in_time_order(rows, settings.max_age_days)
    vectors, parts = matrix(rows["vector"]), []
    threshold = peer_threshold(vectors[rows["is_carried"].to_numpy()])
    for row, others, cosines in nearest_first(timeline, vectors, due):
        peers = max(_LEAST_PEERS, int((cosines > threshold).sum()))
        ranks = np.arange(1, min(len(others), max(peers, settings.peers)) + 1)
        parts.append((np.full(len(ranks), row), others[: len(ranks)], ranks, cosines[: len(ranks)], ranks <= peers))
    own, others, ranks, cosines, is_peer = map(np.concatenate, zip(*parts, strict=True))
    return pa.table(
        {name: rows[name].take(own) for name in ("doc_id", "vintage")}
        | {renamed: rows[name].take(others) for name, renamed in _OF_PEER.items()}
        | {"rank": ranks, "similarity": cosines, "is_peer": is_peer}
        | {"known_at": pa.array(known_with_peers(rows)).take(own)}
    )
