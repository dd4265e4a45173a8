"""The lock that allows one writer per lake: `flock` on a disk, and a lease on S3."""

from __future__ import annotations

import fcntl
import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, NamedTuple

from finlake.errors import FinlakeError
from finlake.runtime.progress import log
from finlake.store import s3
from finlake.store.paths import AnyPath

_LOCK_FILE = "_state/writer.lock"
_RENEWALS_PER_LEASE = 12


def this_process() -> str:
    return f"process {os.getpid()} on {socket.gethostname()}"


def _busy_error(holder: str, root: AnyPath) -> FinlakeError:
    return FinlakeError(f"another writer ({holder}) is using the lake {root}; try again when it has finished")


class FileLock:
    """The writer's lock on a disk. The operating system releases it when its holder dies, even by SIGKILL."""

    def __init__(self, root: Path) -> None:
        self._root, self._path = root, root / _LOCK_FILE

    @contextmanager
    def held(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b", buffering=0) as file:
            for _ in range(10):  # retry, because a reader's call to `holder` takes the lock for an instant
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.02)
            else:
                raise _busy_error(self._path.read_text(), self._root)
            with suppress(OSError):  # on a full disk, `maintain` still needs the lock to free space
                file.truncate(0)
                file.write(this_process().encode())
            yield

    def holder(self) -> str | None:
        try:
            with self._path.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            pass
        except BlockingIOError:
            return self._path.read_text() or "an unknown process"
        return None

    @contextmanager
    def guarding(self, abort: Callable[[], None] = lambda: None) -> Iterator[None]:
        yield


class _LeaseFile(NamedTuple):
    etag: str | None
    content: dict[str, Any]
    seconds_left: float


class Lease:
    """The writer's lock on S3: a file that the holder renews by conditional writes, and that expires by S3's clock."""

    def __init__(self, root: AnyPath, seconds: float) -> None:
        self._root, self._seconds = root, seconds
        bucket_and_key = str(root / _LOCK_FILE).removeprefix("s3://").split("/", 1)
        self._address = dict(zip(("Bucket", "Key"), bucket_and_key, strict=True))
        self._token: str | None = None
        self._etag: str | None = None
        self._renewal_lock = threading.Lock()
        self._aborts: list[Callable[[], None]] = []

    @contextmanager
    def held(self) -> Iterator[None]:
        self._acquire()
        ended = threading.Event()
        renewer = threading.Thread(target=self._keep_renewing, args=(ended,), daemon=True)
        renewer.start()
        try:
            yield
        finally:
            ended.set()
            renewer.join()
            with suppress(Exception):  # if releasing fails, the lease expires anyway
                self._put({}, self._etag)
            self._token = None

    def holder(self) -> str | None:
        seen = self._read()
        return seen.content.get("holder") if seen.seconds_left > 0 else None

    @contextmanager
    def guarding(self, abort: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Wrap a write: renew the lease first, and call `abort` if the lease is lost or half expired meanwhile."""
        if self._token and not self._renew():
            raise FinlakeError(f"this process stalled, and another writer has taken over the lake {self._root}")
        self._aborts.append(abort)
        try:
            yield
        finally:
            self._aborts.remove(abort)

    def _acquire(self) -> None:
        """Take the lease. If another process holds it, wait until it renews (it is alive) or the lease expires."""
        seen = first = self._read()
        if seen.seconds_left > 0:
            log.info("checking for up to %.0f s whether %s still writes", seen.seconds_left, seen.content["holder"])
        while seen.seconds_left > 0 and seen.etag == first.etag:
            time.sleep(min(1, seen.seconds_left))
            seen = self._read()
        self._etag, self._token = seen.etag, uuid.uuid4().hex
        if seen.seconds_left > 0 or not self._renew():
            self._token = None
            raise _busy_error(self._read().content.get("holder", "an unknown process"), self._root)
        if self._put({}, '"0"'):
            raise FinlakeError(f"the server of {self._root} ignores conditional writes, which the lock needs")

    def _keep_renewing(self, ended: threading.Event) -> None:
        renewed = time.monotonic()
        while not ended.wait(self._seconds / _RENEWALS_PER_LEASE):
            asked = time.monotonic()
            with suppress(Exception):  # S3 may be reachable again by the next try
                renewed = asked if self._renew() else float("-inf")
            if time.monotonic() - renewed > self._seconds / 2:
                for abort in list(self._aborts):
                    abort()

    def _renew(self) -> bool:
        content = {"holder": this_process(), "token": self._token, "seconds": self._seconds, "nonce": uuid.uuid4().hex}
        with self._renewal_lock:
            if not (etag := self._put(content, self._etag)):
                seen = self._read()  # the reply to an earlier renewal may have been lost
                etag = self._put(content, seen.etag) if seen.content.get("token") == self._token else None
            self._etag = etag or self._etag
        return etag is not None

    def _put(self, content: dict[str, Any], expected_etag: str | None) -> str | None:
        """Write the lease file and return its new ETag, or None if the file no longer has the expected ETag."""
        client, condition = s3.client(), {"IfMatch": expected_etag} if expected_etag else {"IfNoneMatch": "*"}
        try:
            return str(client.put_object(**self._address, **condition, Body=json.dumps(content).encode())["ETag"])
        except client.exceptions.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] in (404, 409, 412):
                return None
            raise

    def _read(self) -> _LeaseFile:
        client = s3.client()
        try:
            reply = client.get_object(**self._address)
        except client.exceptions.NoSuchKey:
            return _LeaseFile(None, {}, 0)
        except client.exceptions.NoSuchBucket:
            raise FinlakeError(f"there is no bucket {self._address['Bucket']}; create it first") from None
        content: dict[str, Any] = {}
        with suppress(ValueError):  # a lake copied from a disk has that disk's lock file, which is not JSON
            content = json.loads(reply["Body"].read())
        age = parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"]) - reply["LastModified"]
        return _LeaseFile(reply["ETag"], content, content["seconds"] + 1 - age.total_seconds() if content else 0)
