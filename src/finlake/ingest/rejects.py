"""Updating `rejects`, so that it shows only the faults of the latest attempt at each input."""

from pyspark.sql import DataFrame

from finlake.engines.session import Session
from finlake.runtime.progress import log
from finlake.schemas.sources import REJECTS

INGEST = "ingest"
"""The `stage` of every reject from `finlake ingest` starts with this."""
LOGGED_EXAMPLES = 5


def record_rejects(session: Session, rows: DataFrame, count: int, attempted: DataFrame) -> None:
    """Make `rows`, of which there are `count`, the only rejects that match a row of `attempted`."""
    store = session.store
    store.create(REJECTS)
    if not count and not store.summary(REJECTS).rows:
        return
    rows = rows.select(*REJECTS.names).distinct()
    former = session.read(REJECTS).join(attempted, attempted.columns, "left_semi").select(*REJECTS.names)
    if former.isEmpty():
        if count:
            store.append(REJECTS, rows)
    elif not rows.exceptAll(former).union(former.exceptAll(rows)).isEmpty():
        store.replace(REJECTS, rows, attempted)
    for row in rows.orderBy("source", "member", "reason").take(LOGGED_EXAMPLES) if count else []:
        log.warning("rejected %s: %s", " ".join(filter(None, [row.source, row.member])), row.reason)
