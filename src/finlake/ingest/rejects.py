"""Updating `rejects`, so that it shows only the faults of the latest attempt at each input."""

import threading

from pyspark.sql import DataFrame

from finlake.engines.session import Session
from finlake.runtime.progress import log
from finlake.schemas.sources import REJECTS
from finlake.store import commits
from finlake.store.tables import Store

INGEST = "ingest"
"""The `stage` of every reject from `finlake ingest` starts with this."""
LOGGED_EXAMPLES = 5
_WRITING = threading.Lock()
"""Jobs that run side by side share the table."""


def may_have_rejects(store: Store, stage: str) -> bool:
    with _WRITING:
        return any(each.may_hold("stage", stage, stage) for each in store.data_files(REJECTS))


def record_rejects(session: Session, rows: DataFrame, count: int, attempted: DataFrame) -> None:
    """Make `rows`, of which there are `count`, the only rejects that match a row of `attempted`."""
    with _WRITING:
        session.store.create(REJECTS)
        if count or session.store.summary(REJECTS).rows:
            _record(session, rows, count, attempted)


def _record(session: Session, rows: DataFrame, count: int, attempted: DataFrame) -> None:
    store = session.store
    rows = rows.select(*REJECTS.names).distinct()
    former = session.read(REJECTS).join(attempted, attempted.columns, "left_semi").select(*REJECTS.names)
    if former.isEmpty():
        if count:
            commits.append(store, REJECTS, rows)
    elif not rows.exceptAll(former).union(former.exceptAll(rows)).isEmpty():
        commits.replace(store, REJECTS, rows, attempted)
    for row in rows.orderBy("source", "member", "reason").take(LOGGED_EXAMPLES) if count else []:
        log.warning("rejected %s: %s", " ".join(filter(None, [row.source, row.member])), row.reason)
