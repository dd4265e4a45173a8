"""Pinning the tables' current versions, and saving them under a name as a snapshot."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from finlake.catalog.catalog import built_in_tables
from finlake.errors import FinlakeError, UsageError
from finlake.runtime.build import this_build
from finlake.schemas.table import Table
from finlake.store.paths import AnyPath, files_under, link_file, name_in, remove_files, write_whole
from finlake.store.pinned import KEPT, Pin, PinnedStore
from finlake.store.records import now
from finlake.store.state import load_state, staleness
from finlake.store.tables import Store

_MAX_PIN_ATTEMPTS = 5


def pin(store: Store, tables: Iterable[Table]) -> PinnedStore:
    """Pin these tables, and every table that they were built from, at versions that were current at one moment."""
    if isinstance(store, PinnedStore):
        return store
    tables = list(tables)
    for _ in range(_MAX_PIN_ATTEMPTS):  # again if a writer has committed meanwhile
        pins: dict[str, Pin] = {}
        pending, pinned, staleness_cache = list(tables), list[Table](), dict[str, str | None]()
        while pending:
            if (table := pending.pop()).name not in pins and store.exists(table):
                pins[table.name] = _pin(store, table, staleness_cache)
                pinned.append(table)
                pending += filter(None, map(store.table, pins[table.name].inputs))
        if all(store.summary(each).version == pins[each.name].version for each in pinned):
            return PinnedStore(store, dict(sorted(pins.items())), f"the lake {store.root}")
    raise FinlakeError("a writer keeps changing these tables; wait for it, or read from a --snapshot")


def _pin(store: Store, table: Table, staleness_cache: dict[str, str | None]) -> Pin:
    summary, state = store.summary(table), load_state(store, table)
    return Pin(
        stamp=store.table_version(table) or "",  # the table's id, and its last version that changed rows
        version=summary.version,
        rows=summary.rows,
        written_at=summary.written_at.isoformat(),
        staleness=staleness(store, table, staleness_cache),
        inputs=[name for name, version in state.inputs.items() if version and store.table(name)] if state else [],
        fitted_models=state.models if state else [],
        files=sorted(store.file_names(table)),
        definition=None if table is built_in_tables().get(table.name) else asdict(table),
        has_day=store.has_day(table),
    )


def create_snapshot(store: Store, name: str) -> PinnedStore:
    path = _path(store, name)
    if not any(map(store.exists, built_in_tables().values())):
        raise UsageError(f"the lake {store.root} is empty")
    with store.writing():
        if path.exists():
            raise UsageError(f"there is a snapshot {name} already; drop it first, or choose another name")
        pinned = pin(store, store.catalog().tables.values())
        content = {"name": path.stem, "created_at": now(), "finlake": this_build(), "sources": pins_to_json(pinned)}
        keep_files(store, content)
        write_whole(path, json.dumps(content, indent=1).encode())
    return pinned


def keep_files(store: Store, snapshot: dict[str, Any]) -> None:
    """Link the snapshot's files into `_kept`, where Delta's VACUUM leaves them. Snapshots share common files."""
    for table, held in snapshot["sources"].items():
        folder = store.root / table
        present = {name_in(folder, entry.path) for entry in files_under(folder)}
        for name in held["files"]:
            if name in present and f"{KEPT}/{name}" not in present:
                link_file(folder / name, folder / KEPT / name)


def open_snapshot(store: Store, name: str) -> PinnedStore:
    return store_from_json(store, json.loads(_existing(store, name).read_bytes()), f"the snapshot {name}")


def drop_snapshot(store: Store, name: str) -> None:
    path = _existing(store, name)
    with store.writing():
        remove_files([path])


def snapshots(store: Store) -> list[dict[str, Any]]:
    return [json.loads(each.path.read_bytes()) for each in files_under(store.snapshots) if each.path.suffix == ".json"]


def pins_to_json(pinned: PinnedStore) -> dict[str, Any]:
    return {name: asdict(each) for name, each in pinned.pins.items()}


def store_from_json(store: Store, content: dict[str, Any], label: str) -> PinnedStore:
    """Open the table versions that a snapshot's file or an export's manifest lists."""
    return PinnedStore(store, {name: Pin(**each) for name, each in content["sources"].items()}, label)


def _existing(store: Store, name: str) -> AnyPath:
    if not (path := _path(store, name)).exists():
        names = ", ".join(each["name"] for each in snapshots(store)) or "none"
        raise UsageError(f"there is no snapshot {name}; the lake has {names}")
    return path


def _path(store: Store, name: str) -> AnyPath:
    if not re.fullmatch(r"[a-z0-9][\w.-]{0,99}", name, re.I | re.ASCII):
        raise UsageError(f"a snapshot's name takes letters, digits, dots, hyphens and underscores, not {name!r}")
    return store.snapshots / f"{name.lower()}.json"
