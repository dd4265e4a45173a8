"""Telling the reader of a table that it is behind its inputs."""

from collections.abc import Iterable

from finlake.runtime.progress import log
from finlake.schemas.table import Table
from finlake.store.pinned import PinnedStore
from finlake.store.state import staleness
from finlake.store.tables import Store


def warn_if_stale(store: Store, tables: Iterable[Table]) -> None:
    for table in tables:
        if store.exists(table) and (reason := staleness(store, table)):
            advice = f"; `finlake run {table.name}` brings it up to date"
            log.warning(
                "%s %s%s", table.name, reason, f" in {store.label}" if isinstance(store, PinnedStore) else advice
            )
