"""The lake's condition, for people and for monitors. No JVM is started."""

from datetime import UTC, datetime
from typing import Any

from finlake.catalog.catalog import Catalog, built_in_tables
from finlake.engines.session import Session
from finlake.errors import FinlakeError
from finlake.runtime.progress import log
from finlake.settings.memory import recall
from finlake.store.records import latest_records
from finlake.store.state import load_state, staleness
from finlake.store.tables import Store


def table_states(store: Store, catalog: Catalog) -> list[dict[str, Any]]:
    states, known, now = [], dict[str, str | None](), datetime.now(UTC)
    for name, table in catalog.tables.items():
        summary = store.summary(table) if store.exists(table) else None
        reason = staleness(store, table, known) if summary else None
        last_run = load_state(store, table) if summary else None
        is_retired = name in catalog.orphans and not catalog.missing_modules
        absent = "not loaded" if table.filled_by else "not built"
        state = (reason or "current").removeprefix("is ") if summary else absent
        states.append(
            {
                "table": name,
                "state": catalog.orphans.get(name, state),
                "rows": summary and summary.rows,
                "version": summary and summary.version,
                "written_at": summary and summary.written_at,
                "tokens_per_second": last_run and last_run.tokens_per_second,
                "is_stale": reason is not None and not is_retired,
                "age_seconds": summary and round((now - summary.written_at).total_seconds()),
            }
        )
    return states


def health(session: Session, max_age_hours: float | None = None) -> dict[str, Any]:
    store, (catalog, problems) = session.store, _catalog(session)
    tables, records, now = table_states(store, catalog), latest_records(store), datetime.now(UTC)
    last_run = next((record for record in records if record["command"] == "run"), None)
    problems += [f"{each['table']}: {each['state']}" for each in tables if each["is_stale"]]
    if all(each["version"] is None for each in tables):
        problems.append(f"there is no lake at {store.root}")
    elif not last_run and all(each["version"] is None for each in tables if not catalog.table(each["table"]).filled_by):
        problems.append("nothing has been built yet")
    for each in records:
        if each["status"] in ("failed", "interrupted", "killed") and each["command"] != "remove":
            problems.append(
                ": ".join(filter(None, [f"the last {each['command']} ended as {each['status']}", each["error"]]))
            )
    if max_age_hours is not None and not (
        last_run and (now - datetime.fromisoformat(last_run["started_at"])).total_seconds() <= 3600 * max_age_hours
    ):
        problems.append(f"no run has begun in the last {max_age_hours:g} hours")
    return {
        "lake": str(store.root),
        "checked_at": now,
        "is_healthy": not problems,
        "problems": problems,
        "stale_tables": [each["table"] for each in tables if each["is_stale"]],
        "writer": store.lock.holder(),
        "last_run": last_run,
        "other_commands": [record for record in records if record is not last_run],
        "tables": tables,
    }


def _catalog(session: Session) -> tuple[Catalog, list[str]]:
    """With the problems of users' modules. Jobs take a second to import, and matter here only if there are such."""
    stored = session.store.catalog()
    try:
        recall(session)
        has_own_jobs = session.settings.modules or session.settings.measures
        if not has_own_jobs and stored.tables.keys() == built_in_tables().keys():
            return stored, []
        from finlake.catalog.discovery import catalog_of

        catalog = catalog_of(session)
    except FinlakeError as error:
        log.warning("%s", error)
        return stored, [str(error)]
    return catalog, [f"the module {name} is missing" for name in catalog.missing_modules]
