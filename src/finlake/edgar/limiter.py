"""The one rate limit, and the pause after a block."""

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
"""The network bunches requests, so they leave a little further apart than the rate asks."""


class Stopped(Exception):
    """The download is ending, so no further request may start."""


class Limiter:
    """Spaces the requests of all threads evenly. There are no bursts: time not used is not saved up."""

    def __init__(self, rate: float, record: IO[str]) -> None:
        self._interval, self._record = _MARGIN / rate, record
        self._turn, self._stopped = threading.Lock(), threading.Event()
        self._next = time.monotonic() + self._interval  # a killed downloader may have just sent a request
        record.seek(0)
        self._blocked_until = float(record.read() or 0)
        if self.is_paused:
            log.warning("waiting %.0f s for an earlier block to end", self._blocked_until - time.time())

    @property
    def is_paused(self) -> bool:
        return time.time() < self._blocked_until

    def wait(self) -> None:
        with self._turn:
            while (delay := max(self._next - time.monotonic(), self._blocked_until - time.time())) > 0:
                self.sleep(delay)
            self.sleep(0)  # which raises if the download is ending
            self._next = time.monotonic() + self._interval

    def sleep(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise Stopped

    def pause(self, seconds: float) -> None:
        """Requests during a block prolong it, so the pause is written down for a restarted downloader too."""
        self._blocked_until = max(self._blocked_until, time.time() + seconds)
        self._record.truncate(0)
        print(self._blocked_until, file=self._record, flush=True)

    def stop(self) -> None:
        self._stopped.set()


@contextmanager
def only_limiter(url: str, rate: float) -> Iterator[Limiter]:
    """Two downloaders would double the rate, so a second one of this user on this machine is refused."""
    user_cache().mkdir(parents=True, exist_ok=True)
    with (user_cache() / f"download-{re.sub('[^a-z0-9.]+', '-', url.lower())}.lock").open("a+") as record:
        try:
            fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FinlakeError("another download is running; two at once would break the SEC's rate limit") from None
        yield Limiter(rate, record)
