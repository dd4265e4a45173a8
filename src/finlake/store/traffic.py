"""Counts of the files that a command opens and writes, for its record."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

COUNTERS = ("files_read", "bytes_read", "files_written", "bytes_written")


class Traffic:
    """A file counts in full for each batch of each job that opens it, though Spark may read only some columns."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tables: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def count(self, table: str, verb: Literal["read", "written"], sizes: Iterable[int]) -> None:
        with self._lock:
            for size in sizes:
                self._tables[table].update({f"files_{verb}": 1, f"bytes_{verb}": size})

    def by_table(self) -> dict[str, dict[str, int]]:
        with self._lock:
            return {table: {name: self._tables[table][name] for name in COUNTERS} for table in sorted(self._tables)}
