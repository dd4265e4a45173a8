"""The lake's one writer: `flock` on a disk, and a lease on S3."""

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

_NAME = "_state/writer.lock"
_RENEWALS = 12
"""In the time of one lease."""


def this_process() -> str:
    return f"process {os.getpid()} on {socket.gethostname()}"


def _refusal(holder: str, root: AnyPath) -> FinlakeError:
    return FinlakeError(f"another writer ({holder}) is using the lake {root}; try again when it has finished")


class FileLock:
    """The system frees it when its holder dies, however it dies."""

    def __init__(self, root: Path) -> None:
        self._root, self._path = root, root / _NAME

    @contextmanager
    def held(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b", buffering=0) as file:
            for _ in range(10):  # `holder` takes the lock for an instant
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.02)
            else:
                raise _refusal(self._path.read_text(), self._root)
            with suppress(OSError):  # on a full disk, the lock is needed to make room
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


class _Seen(NamedTuple):
    etag: str | None
    content: dict[str, Any]
    seconds_left: float


class Lease:
    """A file that its holder keeps rewriting, each time only if nobody else has. Its age is by the server's clock."""

    def __init__(self, root: AnyPath, seconds: float) -> None:
        self._root, self._seconds = root, seconds
        self._address = dict(zip(("Bucket", "Key"), str(root / _NAME).removeprefix("s3://").split("/", 1), strict=True))
        self._token: str | None = None
        self._etag: str | None = None
        self._turn = threading.Lock()
        self._abort: Callable[[], None] | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        self._take()
        ended = threading.Event()
        renewer = threading.Thread(target=self._keep, args=(ended,), daemon=True)
        renewer.start()
        try:
            yield
        finally:
            ended.set()
            renewer.join()
            with suppress(Exception):  # then it runs out by itself
                self._put({}, self._etag)
            self._token = None

    def holder(self) -> str | None:
        seen = self._look()
        return seen.content.get("holder") if seen.seconds_left > 0 else None

    @contextmanager
    def guarding(self, abort: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Around a write. It begins only with a fresh lease, and `abort` is called if that runs short."""
        if self._token and not self._renew():
            raise FinlakeError(f"this process stalled, and another writer has taken over the lake {self._root}")
        self._abort = abort
        try:
            yield
        finally:
            self._abort = None

    def _take(self) -> None:
        """A live holder is told from a dead one by its next renewal."""
        seen = first = self._look()
        if seen.seconds_left > 0:
            log.info("checking for up to %.0f s whether %s still writes", seen.seconds_left, seen.content["holder"])
        while seen.seconds_left > 0 and seen.etag == first.etag:
            time.sleep(min(1, seen.seconds_left))
            seen = self._look()
        self._etag, self._token = seen.etag, uuid.uuid4().hex
        if seen.seconds_left > 0 or not self._renew():
            self._token = None
            raise _refusal(self._look().content.get("holder", "an unknown process"), self._root)
        if self._put({}, '"0"'):
            raise FinlakeError(f"the server of {self._root} ignores conditional writes, which the lock needs")

    def _keep(self, ended: threading.Event) -> None:
        renewed = time.monotonic()
        while not ended.wait(self._seconds / _RENEWALS):
            asked = time.monotonic()
            with suppress(Exception):  # S3 may be back for the next try
                renewed = asked if self._renew() else float("-inf")
            if time.monotonic() - renewed > self._seconds / 2 and (abort := self._abort):
                abort()

    def _renew(self) -> bool:
        content = {"holder": this_process(), "token": self._token, "seconds": self._seconds, "nonce": uuid.uuid4().hex}
        with self._turn:
            if not (etag := self._put(content, self._etag)):
                seen = self._look()  # the reply to an earlier renewal may have been lost
                etag = self._put(content, seen.etag) if seen.content.get("token") == self._token else None
            self._etag = etag or self._etag
        return etag is not None

    def _put(self, content: dict[str, Any], over: str | None) -> str | None:
        """The new ETag, or None if the file is not as it was last seen."""
        client, condition = s3.client(), {"IfMatch": over} if over else {"IfNoneMatch": "*"}
        try:
            return str(client.put_object(**self._address, **condition, Body=json.dumps(content).encode())["ETag"])
        except client.exceptions.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] in (404, 409, 412):
                return None
            raise

    def _look(self) -> _Seen:
        client = s3.client()
        try:
            reply = client.get_object(**self._address)
        except client.exceptions.NoSuchKey:
            return _Seen(None, {}, 0)
        except client.exceptions.NoSuchBucket:
            raise FinlakeError(f"there is no bucket {self._address['Bucket']}; create it first") from None
        content: dict[str, Any] = {}
        with suppress(ValueError):  # a lake that was copied from a disk brings that disk's lock file
            content = json.loads(reply["Body"].read())
        age = parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"]) - reply["LastModified"]
        return _Seen(reply["ETag"], content, content["seconds"] + 1 - age.total_seconds() if content else 0)
