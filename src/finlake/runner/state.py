"""What the runner remembers of each table that it builds: one small JSON file, replaced atomically."""

import json
import os
from dataclasses import asdict, dataclass, field

from finlake.schemas.catalog import TABLES
from finlake.schemas.table import Table
from finlake.store import Store


@dataclass(frozen=True)
class State:
    recipe: str
    inputs: dict[str, str | None]
    """The stamp of each input when the run began."""
    output: str | None
    """The table's stamp after the runner's last commit."""
    ledger: str | None = None
    """The folder with the units that the run set out to do."""
    batches_done: int = 0
    is_pending: bool = False
    """The next batch may or may not have been committed."""
    is_complete: bool = False
    checksum: str | None = None
    """Of the rows of a table that is built whole."""
    models: list[str] = field(default_factory=list)
    """The fitted models that the table names."""
    tokens_computed: int = 0
    tokens_reused: int = 0
    tokens_per_second: int | None = None
    """Of the table's last run, over the time that the actors took, loading the model included."""


def load_state(store: Store, table: Table) -> State | None:
    """None if it is lost, or if something else has changed the table: then nothing in it can be trusted."""
    try:
        state = State(**json.loads((store.state / f"{table.name}.json").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    if state.ledger and not (store.state / state.ledger).exists():
        return None
    if not all((store.models / name).exists() for name in state.models):
        return None
    stamp = store.stamp(table)
    return state if stamp in (state.output, *([_next(state.output)] if state.is_pending else [])) else None


def save_state(store: Store, table: Table, state: State) -> None:
    draft = store.state / f".{table.name}.json"
    with draft.open("w") as file:
        json.dump(asdict(state), file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(store.state / f"{table.name}.json")


def staleness(store: Store, table: Table) -> str | None:
    """Why a built table does not match its inputs, if it does not. Changed settings are for `plan` to see."""
    if table.filled_by:
        return None
    state = load_state(store, table)
    if state is None:
        return "was not written by a run that this lake remembers"
    if not state.is_complete:
        return "is unfinished"
    for name, stamp in state.inputs.items():
        # An optional input that is still absent has no stamp, and cannot be behind.
        if name in TABLES and (store.stamp(TABLES[name]) != stamp or (stamp and staleness(store, TABLES[name]))):
            return f"is behind {name}"
    return None


def _next(stamp: str | None) -> str | None:
    table_id, _, version = (stamp or "").partition("@")
    return f"{table_id}@{int(version) + 1}" if stamp else None
