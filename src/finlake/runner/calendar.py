"""How many documents the lake has on each day. A run counts each day once, and only the days that it needs."""

import threading

from finlake.engines.session import Session
from finlake.jobs.common.days import row_day
from finlake.schemas.days import Days
from finlake.schemas.sources import DOCUMENTS


class Calendar:
    def __init__(self, session: Session) -> None:
        self._session, self._lock = session, threading.Lock()
        self._counts: dict[int, int] = {}
        self._counted: set[int] | None = set()
        """None once all days are."""

    def counts(self, days: Days | None = None) -> dict[int, int]:
        """For those of the days that have documents, or for all such days."""
        with self._lock:
            if self._counted is not None:
                new = None if days is None else days - self._counted
                if self._session.store.data_files(DOCUMENTS, new):
                    self._counts |= dict(
                        self._session.read(DOCUMENTS, new).groupBy(row_day(DOCUMENTS)).count().collect()
                    )
                self._counted = None if new is None else self._counted | set(new)
            return {day: count for day, count in self._counts.items() if days is None or day in days}
