"""An export's manifest, which lists its files and models, and the check that a folder is safe to replace."""

import json
from typing import Any

from finlake.errors import UsageError
from finlake.query.sql import with_duckdb
from finlake.schemas.table import Table
from finlake.store.paths import PUBLISHING_MARKER, AnyPath, files_under, name_in
from finlake.store.pinned import PinnedStore
from finlake.store.tables import Store

MANIFEST = "_manifest.json"
Manifest = dict[str, Any]


def read_manifest(folder: AnyPath) -> Manifest | None:
    if not (folder / MANIFEST).exists():
        return None
    manifest = json.loads((folder / MANIFEST).read_bytes())
    return manifest if isinstance(manifest, dict) and "finlake" in manifest else None


def files_of(manifest: Manifest) -> set[str]:
    outputs = manifest["outputs"].items()
    return {*(f"{name}/{file}" for name, each in outputs for file in each["files"]), *manifest["baseline"]}


def check_folder(store: Store, folder: AnyPath, overwrite: bool) -> None:
    """Refuse a target folder that holds anything but an export's files, because its contents will be deleted."""
    inner, lake = str(folder).rstrip("/") + "/", str(store.root).rstrip("/") + "/"
    if inner.startswith(lake) or lake.startswith(inner) or not folder.name:
        raise UsageError("an export needs a folder of its own, outside the lake and below the top of a bucket")
    present = {name_in(folder, entry.path) for entry in files_under(folder) if entry.path.name != ".DS_Store"}
    if manifest := read_manifest(folder):
        if not overwrite:
            raise UsageError(f"{folder} holds an export already; name another folder, or add --overwrite")
        present -= {MANIFEST, *files_of(manifest)}
    if PUBLISHING_MARKER in present:  # an export was killed while its files were being copied here
        present -= {PUBLISHING_MARKER, *(folder / PUBLISHING_MARKER).read_text().splitlines()}
    if present:
        raise UsageError(f"{folder} holds files that no export wrote, such as {min(present)}; name another folder")


def models_behind(store: PinnedStore, tables: list[Table]) -> list[dict[str, Any]]:
    """List the models that produced these tables, or any table that they were built from."""
    lineage, pending = set(), [table.name for table in tables if store.exists(table)]
    while pending:
        if (name := pending.pop()) not in lineage and name in store.pins:
            lineage.add(name)
            pending += store.pins[name].inputs
    models, catalog = list[dict[str, Any]](), store.catalog()
    for name in sorted(lineage):
        if {"model", "model_revision"} <= set(catalog.table(name).names):
            query = f'SELECT DISTINCT model, model_revision FROM "{name}" WHERE model IS NOT NULL ORDER BY ALL'
            models += [{"table": name, "model": row[0], "revision": row[1]} for row in with_duckdb(store, query).rows]
        models += [{"table": name, "fingerprint": each} for each in store.pins[name].fitted_models]
    return models
