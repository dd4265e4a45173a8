"""Exporting pinned table versions to a draft folder, which then replaces the target folder, with a manifest."""

import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.errors import FinlakeError, UsageError
from finlake.export.formats import Format, write
from finlake.export.manifest import MANIFEST, check_folder, files_of, models_behind, read_manifest
from finlake.export.rows import CHANGE, added_columns, changes, drop_shared, query_rows, quoted, read_result, table_rows
from finlake.query.sql import tables_named
from finlake.runtime.build import this_build
from finlake.runtime.progress import log, task
from finlake.schemas.evolution import difference
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table, struct
from finlake.store.paths import (
    AnyPath,
    files_under,
    move_file,
    name_in,
    place,
    publish,
    remove_folder,
    write_whole,
)
from finlake.store.pinned import PinnedStore
from finlake.store.records import now
from finlake.store.snapshots import open_snapshot, pin, pins_to_json, store_from_json
from finlake.store.tables import Store

MAX_PARTITIONS = 20_000


@dataclass(frozen=True)
class Request:
    folder: AnyPath
    tables: tuple[Table, ...] = ()
    query: str | None = None
    name: str = "query"
    """The name of the folder, within the export, that holds the query's result."""
    engine: str = "duckdb"
    key: tuple[str, ...] = ()
    """The columns that tell one of the query's rows from another."""
    form: Format = "parquet"
    partition_by: tuple[str, ...] = ()
    since: str | None = None
    """An earlier export's folder, or a snapshot's name."""
    snapshot: str | None = None
    overwrite: bool = False


def export(session: Session, request: Request) -> dict[str, Any]:
    """Write the export, and return its manifest."""
    check_folder(session.store, request.folder, request.overwrite)
    lake = open_snapshot(session.store, request.snapshot) if request.snapshot else session.store
    read = [*request.tables, *tables_named(lake, request.query or "")]
    new = pin(lake, [*read, *(DOCUMENTS for table in request.tables if "doc_id" in table.names)])
    _check_tables(new, request)
    old, baseline = _earlier_versions(session.store, request)
    for table in filter(new.exists, read):
        if reason := new.pins[table.name].staleness:
            log.warning("%s %s, and the manifest says so", table.name, reason)
    draft = request.folder.with_name(f".{request.folder.name}.draft") / uuid.uuid4().hex
    remove_folder(draft.parent)  # a killed export may have left a draft
    try:
        outputs = {}
        for table in request.tables:
            with task(f"Exporting {table.name}"):
                outputs[table.name] = _export_table(session, request, table, old, new, draft)
        if request.query:
            with task("Exporting the query"):
                outputs[request.name] = _export_query(session, request, request.query, old, baseline, new, draft)
        manifest = {
            "created_at": now(),
            "finlake": this_build(),
            "lake": str(new.root),
            "snapshot": request.snapshot,
            "format": request.form,
            "query": request.query,
            "engine": request.engine if request.query else None,
            "baseline": _keep_baseline(draft / "_new", draft / "export"),
            "since": old
            and {"name": request.since, "versions": {name: each.version for name, each in old.pins.items()}},
            "outputs": outputs,
            "models": models_behind(new, read),
            "sources": pins_to_json(new),
        }
        written = {name_in(draft / "export", entry.path) for entry in files_under(draft / "export")}
        if not written.issuperset(files_of(manifest)):
            raise FinlakeError(f"another export to {request.folder} has deleted this one's draft")
        write_whole(draft / "export" / MANIFEST, json.dumps(manifest, indent=1).encode())
        check_folder(session.store, request.folder, request.overwrite)
        publish(draft / "export", request.folder, MANIFEST)
    finally:
        with suppress(Exception):  # if the storage is unreachable, a failed cleanup must not hide the first error
            remove_folder(draft)
            if isinstance(draft, Path):
                draft.parent.rmdir()
    return manifest


def _export_table(
    session: Session, request: Request, table: Table, old: PinnedStore | None, new: PinnedStore, draft: AnyPath
) -> dict[str, Any]:
    before = (old and old.table(table.name)) or table
    if before.key != table.key or difference(struct(before.columns), table).conflicting:
        raise UsageError(f"the key or a column's type of {table.name} has changed; export it whole")
    if old and not added_columns(table, request.partition_by):
        old, new = drop_shared(old, new, table)
    rows = table_rows(session.spark, new, table, request.partition_by)
    if old:
        rows = changes(table_rows(session.spark, old, table, request.partition_by), rows, table.key, table.name)
        rows = session.store.stage(rows, draft / f"_{table.name}")
    return _output(rows, request, draft / "export" / table.name) | {"key": table.key}


def _export_query(
    session: Session,
    request: Request,
    query: str,
    old: PinnedStore | None,
    baseline: list[AnyPath],
    new: PinnedStore,
    draft: AnyPath,
) -> dict[str, Any]:
    rows = query_rows(session.spark, new, query, request.engine, draft / "_new")
    if absent := [name for name in (*request.partition_by, *request.key) if name not in rows.columns]:
        raise UsageError(f"the query has no column {', '.join(absent)}; it has {', '.join(rows.columns)}")
    if old:
        if baseline:
            before = read_result(session.spark, baseline)
        else:
            before = query_rows(session.spark, old, query, request.engine, draft / "_old")
        if before.dtypes != rows.dtypes:
            raise UsageError("the query's columns have changed; export it whole")
        rows = session.store.stage(changes(before, rows, request.key, "the query"), draft / "_changes")
    return _output(rows, request, draft / "export" / request.name) | {"key": request.key}


def _output(rows: DataFrame, request: Request, folder: AnyPath) -> dict[str, Any]:
    counts = {row[0]: row[1] for row in rows.groupBy(CHANGE).count().collect()} if request.since else {"": rows.count()}
    # Without rows there would be no partition, and so no file that records the columns.
    by = [
        name
        for name in request.partition_by
        if name in rows.columns and (any(counts.values()) or request.form == "delta")
    ]
    if by:
        columns = [F.col(quoted(name)) for name in by]
        if len(by) == len(rows.columns) or rows.select(*columns).distinct().count() > MAX_PARTITIONS:
            raise UsageError(f"partitions by {', '.join(by)} would be over {MAX_PARTITIONS:,}, or have no other column")
        rows = rows.hint("rebalance", *columns)  # or every task would write a file into every partition
    return {
        "rows": sum(counts.values()),
        "changes": {kind: counts.get(kind, 0) for kind in ("insert", "update", "delete")} if request.since else None,
        "partition_by": by,
        "columns": {each.name: each.dataType.simpleString() for each in rows.schema},
        "files": write(rows, folder, request.form, by),
    }


def _check_tables(new: PinnedStore, request: Request) -> None:
    for table in request.tables:
        if not new.exists(table):
            advice = "" if request.snapshot else f" yet: run {table.filled_by or f'finlake run {table.name}'}"
            raise FinlakeError(f"{new.label} has no {table.name}{advice}")
    known = {name for table in request.tables for name in (*table.names, *added_columns(table, request.partition_by))}
    if request.tables and (absent := [name for name in request.partition_by if name not in known]):
        raise UsageError(f"none of these tables has a column {', '.join(absent)} to partition by")


def _earlier_versions(store: Store, request: Request) -> tuple[PinnedStore | None, list[AnyPath]]:
    """Return the versions that `--since` names, and the files of the query's full result if that export kept them."""
    if not request.since:
        return None, []
    folder = place(request.since.removesuffix(MANIFEST) or ".")
    if not (manifest := read_manifest(folder)):
        if "/" in request.since or folder.exists():
            raise UsageError(f"{request.since} holds no finished export, as it has no {MANIFEST}")
        return open_snapshot(store, request.since), []
    if folder == request.folder:
        raise UsageError("the changes would replace the export that they apply to; give --to another folder")
    if request.query and (manifest["query"], manifest["engine"]) != (request.query, request.engine):
        raise UsageError(f"{request.since} is not an export of this query and engine; export it whole first")
    if absent := [table.name for table in request.tables if table.name not in manifest["outputs"] or manifest["query"]]:
        raise UsageError(f"{request.since} lacks {', '.join(absent)}; export that whole first")
    return store_from_json(store, manifest, f"the export {request.since}"), [
        folder / name for name in manifest["baseline"]
    ]


def _keep_baseline(result: AnyPath, export: AnyPath) -> list[str]:
    """Move the query's full result into the export, for a later `--since` to compare with.

    Running the query again might give other rows, since it may use the clock. The files end in `.rows` so that a reader
    of `*.parquet` does not take them for data.
    """
    parts = [entry.path for entry in files_under(result) if entry.path.suffix == ".parquet"]
    names = [f"_baseline/{number}.rows" for number in range(len(parts))]
    for part, name in zip(parts, names, strict=True):
        move_file(part, export / name)
    return names
