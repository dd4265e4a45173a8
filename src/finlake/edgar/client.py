"""An HTTP client for EDGAR, which retries failed requests and pauses while the SEC blocks this address."""

import gzip
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import httpx

from finlake.edgar.limiter import Limiter, only_limiter
from finlake.errors import BadInput, FinlakeError, UsageError
from finlake.runtime.progress import log
from finlake.schemas.settings import EdgarSettings

Check = Callable[[IO[bytes], bytes], object]
"""Takes the gzipped reply and the last bytes of its content, and raises `BadInput` if the reply is incomplete."""

ATTEMPTS = 4
MAX_BLOCKS_IN_A_ROW = 3
_TAIL_BYTES = 4096


class Unavailable(FinlakeError):
    """A request failed this time. The file may still exist, so a later run asks for it again."""


class _Blocked(Exception):
    pass


class Client:
    def __init__(self, settings: EdgarSettings, http: httpx.Client, limiter: Limiter) -> None:
        self.settings, self.limiter, self._http = settings, limiter, http
        self._has_been_served, self._blocks, self._blocking = False, 0, threading.Lock()

    def fetch(self, url: str, check: Check) -> IO[bytes] | None:
        """The reply, gzipped, in a temporary file. None if EDGAR says that the file does not exist."""
        failures = 0
        while True:
            self.limiter.wait()
            try:
                return self._attempt(url, check)
            except _Blocked:
                continue
            except (httpx.RequestError, BadInput) as error:
                failures += 1
                if failures == ATTEMPTS:
                    raise Unavailable(f"{url} failed {ATTEMPTS} times: {error or type(error).__name__}") from error
                self.limiter.sleep(self.settings.retry_seconds * 2 ** (failures - 1))

    def _attempt(self, url: str, check: Check) -> IO[bytes] | None:
        with self._http.stream("GET", url) as reply:
            status = reply.status_code
            is_absent = status == 404 or (status == 403 and b"AccessDenied" in reply.read())
            if status in (403, 429) and not is_absent:
                self._on_block(reply)
                raise _Blocked
            if status != 200 and not is_absent:
                raise BadInput(f"HTTP {status}")
            self._has_been_served = True
            self._blocks = self._blocks if self.limiter.is_paused else 0
            if is_absent:
                return None
            file, tail = tempfile.TemporaryFile(), b""  # noqa: SIM115 - the caller closes it
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                for chunk in reply.iter_bytes(1 << 20):
                    packed.write(chunk)
                    tail = (tail + chunk)[-_TAIL_BYTES:]
        file.seek(0)
        check(file, tail)
        file.seek(0)
        return file

    def _on_block(self, reply: httpx.Response) -> None:
        asked = reply.headers.get("Retry-After", "")
        seconds = max(self.settings.block_seconds, int(asked) if asked.isdecimal() else 0)
        with self._blocking:
            if reply.status_code == 403 and not self._has_been_served:
                raise FinlakeError(
                    f"EDGAR refused the first request. Check that edgar.identity ({self.settings.identity}) names your "
                    "organisation and a real address. If it does, your network is blocked: wait ten minutes"
                )
            self._blocks += not self.limiter.is_paused  # a block counts once, however many threads run into it
            self.limiter.pause(seconds)
            if self._blocks > MAX_BLOCKS_IN_A_ROW:
                raise FinlakeError("EDGAR keeps blocking; others on your network may be using it. Run again later")
        log.warning("EDGAR has blocked this address (HTTP %s); pausing for %.0f s", reply.status_code, seconds)


@contextmanager
def connect(settings: EdgarSettings) -> Iterator[Client]:
    if not re.fullmatch(r"[ -~]*[A-Za-z][!-~]* [ -~]*\w@[\w-]+\.\w[ -~]*", settings.identity.strip(), re.ASCII):
        raise UsageError(
            "the SEC requires your organisation and a contact address, in plain ASCII: "
            '--set edgar.identity="Your Firm you@example.com", or the variable FINLAKE_EDGAR__IDENTITY'
        )
    headers = {"User-Agent": settings.identity.strip(), "Accept-Encoding": "gzip"}
    with only_limiter(settings.url, settings.rate) as limiter, httpx.Client(headers=headers, timeout=60) as http:
        yield Client(settings, http, limiter)
