"""Keeping all threads within the SEC's rate limit, and pausing them when the SEC blocks this address."""

import fcntl
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from finlake.errors import FinlakeError
from finlake.runtime.progress import log
from finlake.store.paths import user_cache

_MARGIN = 1.05
"""Requests can bunch up in the network, so they are sent a little further apart than the rate limit requires."""


class Stopped(Exception):
    """The download is ending, so no further request may start."""


class Limiter:
    """Spaces the requests of all threads evenly. There are no bursts: time not used is not saved up."""

    def __init__(self, rate: float, lock_file: IO[str]) -> None:
        self._interval, self._lock_file = _MARGIN / rate, lock_file
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._next = time.monotonic() + self._interval  # a killed downloader may have just sent a request
        lock_file.seek(0)
        self._blocked_until = float(lock_file.read() or 0)
        if self.is_paused:
            log.warning("waiting %.0f s for an earlier block to end", self._blocked_until - time.time())

    @property
    def is_paused(self) -> bool:
        return time.time() < self._blocked_until

    def wait(self) -> None:
        with self._lock:
            while (delay := max(self._next - time.monotonic(), self._blocked_until - time.time())) > 0:
                self.sleep(delay)
            self.sleep(0)  # raises `Stopped` if the download is ending
            self._next = time.monotonic() + self._interval

    def sleep(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise Stopped

    def pause(self, seconds: float) -> None:
        """Requests during a block prolong it, so its end is saved in the lock file for a restarted download too."""
        self._blocked_until = max(self._blocked_until, time.time() + seconds)
        self._lock_file.truncate(0)
        print(self._blocked_until, file=self._lock_file, flush=True)

    def stop(self) -> None:
        self._stopped.set()


@contextmanager
def only_limiter(url: str, rate: float) -> Iterator[Limiter]:
    """Two downloaders would double the rate, so a lock file allows each user only one on a machine."""
    user_cache().mkdir(parents=True, exist_ok=True)
    with (user_cache() / f"download-{re.sub('[^a-z0-9.]+', '-', url.lower())}.lock").open("a+") as lock_file:
        try:
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FinlakeError("another download is running; two at once would break the SEC's rate limit") from None
        yield Limiter(rate, lock_file)
