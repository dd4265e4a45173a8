"""A row is one of the firms nearest to a firm, by the cosine of their vectors in one year."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import matrix
from finlake.jobs.common.fitting import last_known_of
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.firms import FIRM_PEERS
from finlake.udfs.firms.nearest import nearest


@job(FIRM_PEERS, inputs=["firm_vectors"], unit="year", settings=["firms.peers"], on_request=OnRequest())
def firm_peers(firm_vectors: DataFrame, context: Context) -> DataFrame:
    peers = partial(_peers, context.settings.firms.peers)
    return per_group(["method", "year"], peers, FIRM_PEERS.columns, firm_vectors.drop("doc_ids"))


def _peers(count: int, year: pa.Table) -> Iterator[Row]:
    year = year.sort_by("firm")
    firms, known_at = year.drop_columns("vector").to_pylist(), last_known_of(year)
    as_peers = [{f"peer_{name}": firm[name] for name in ("firm", "cik", "ticker", "company")} for firm in firms]
    for firm, numbers, cosines in zip(firms, *nearest(matrix(year["vector"]), count), strict=True):
        for rank, (number, cosine) in enumerate(zip(numbers.tolist(), cosines.tolist(), strict=True), 1):
            yield firm | as_peers[number] | {"rank": rank, "similarity": cosine, "known_at": known_at}
