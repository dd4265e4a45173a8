"""What each command that wrote to the lake did: one small JSON file, kept up to date while it works."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from finlake.errors import UsageError, described
from finlake.runtime.build import this_build
from finlake.schemas.settings import PLACEMENT, Settings
from finlake.store.locks import this_process
from finlake.store.paths import Entry, files_under, read_whole, remove_files, write_whole
from finlake.store.tables import Store


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass
class Record:
    command: str
    status: str = "running"
    """Then `succeeded`, `failed`, `refused` or `interrupted`. Readers report `killed` for one that could not say so."""
    started_at: str = field(default_factory=now)
    ended_at: str | None = None
    seconds: float | None = None
    error: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    tables: list[dict[str, Any]] = field(default_factory=list)
    working_on: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that change results and are not at their defaults."""
    process: str = field(default_factory=this_process)
    finlake: str = field(default_factory=this_build)
    id: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}-{uuid.uuid4().hex[:6]}")
    is_idle: bool = False
    """It had nothing to do, and is kept only as its command's latest record."""


@contextmanager
def recorded(store: Store, record: Record, settings: Settings | None = None) -> Iterator[Record]:
    """Be the lake's writer, and keep the record."""
    if settings:
        record.settings = settings.model_dump(mode="json", exclude_defaults=True, exclude=set(PLACEMENT))
    with store.writing():
        started = time.monotonic()
        with suppress(OSError):  # on a full disk, `maintain` must still be able to make room
            save_record(store, record)
        try:
            yield record
        except BaseException as error:
            record.seconds = round(time.monotonic() - started, 1)
            with suppress(Exception):
                store.clear_staging()  # which makes room for the record
            record_failure(store, record, error)
            raise
        record.status, record.ended_at, record.seconds = "succeeded", now(), round(time.monotonic() - started, 1)
        save_record(store, record)


def record_failure(store: Store, record: Record, error: BaseException) -> None:
    record.ended_at, record.status = now(), "interrupted"
    if isinstance(error, Exception):
        record.status, record.error = "refused" if isinstance(error, UsageError) else "failed", described(error)
    with suppress(Exception):  # the storage may be what has failed
        save_record(store, record)


def save_record(store: Store, record: Record) -> None:
    content = json.dumps(vars(record), indent=1).encode()
    if record.is_idle:
        remove_files([store.runs / f"{record.id}.json"])  # an ingest knows only at its end
    else:
        write_whole(store.runs / f"{record.id}.json", content)
    write_whole(store.runs / "latest" / f"{record.command.replace(' ', '_')}.json", content)


def latest_records(store: Store) -> list[dict[str, Any]]:
    """The last of each command, newest first."""
    return _read(store, files_under(store.runs / "latest"))


def past_records(store: Store, count: int) -> list[dict[str, Any]]:
    return _read(store, [entry for entry in files_under(store.runs) if entry.path.parent == store.runs][-count:])


def _read(store: Store, entries: list[Entry]) -> list[dict[str, Any]]:
    before = store.lock.holder() if entries else None
    records = [json.loads(read_whole(entry.path)) for entry in entries if entry.path.suffix == ".json"]
    records.sort(key=lambda record: record["id"], reverse=True)
    for place, record in enumerate(each for each in records if each["status"] == "running"):
        # Asked before and after, since a writer may begin or end meanwhile. In containers, process numbers repeat.
        if place or record["process"] not in (before, store.lock.holder()):
            record["status"] = "killed"
    return records
