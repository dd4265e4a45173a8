"""What the runner remembers of each table that it builds: one small JSON file, replaced atomically."""

import json
from dataclasses import asdict, dataclass, field

from finlake.schemas.table import Table
from finlake.store.paths import read_whole, write_whole
from finlake.store.pinned import PinnedStore
from finlake.store.tables import Store

MODEL_SUMMARY = "summary.json"
"""The last file of a fitted model to be written."""


@dataclass(frozen=True)
class State:
    recipe: str
    inputs: dict[str, str | None]
    """The table version of each input when the run began."""
    output: str | None
    """The table's own version after the runner's last commit."""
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
    choices: str | None = None
    """The part of the recipe that settings decide."""
    tokens_computed: int = 0
    tokens_reused: int = 0
    tokens_per_second: int | None = None
    """Of the table's last run, over the time that the actors took, loading the model included."""


def load_state(store: Store, table: Table) -> State | None:
    """None if it is lost, or if something else has changed the table: then nothing in it can be trusted."""
    try:
        state = State(**json.loads(read_whole(store.state / f"{table.name}.json")))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    if state.ledger and not (store.state / state.ledger).exists():
        return None
    if not all((store.models / name / MODEL_SUMMARY).exists() for name in state.models):
        return None
    return state if state.output in store.table_versions(table)[: 2 if state.is_pending else 1] else None


def save_state(store: Store, table: Table, state: State) -> None:
    with store.lock.guarding():
        write_whole(store.state / f"{table.name}.json", json.dumps(asdict(state), indent=1).encode())


def staleness(store: Store, table: Table, known: dict[str, str | None] | None = None) -> str | None:
    """Why a built table does not match its inputs, if it does not. Changed settings are for `plan` to see.

    `known` collects the answers for the tables on the way, for a caller that asks about many.
    """
    if isinstance(store, PinnedStore):
        return store.pins[table.name].staleness
    known = {} if known is None else known
    if table.name not in known:
        known[table.name] = None if table.filled_by else _staleness(store, table, known)
    return known[table.name]


def _staleness(store: Store, table: Table, known: dict[str, str | None]) -> str | None:
    state = load_state(store, table)
    if state is None:
        return "was not written by a run that this lake remembers"
    if not state.is_complete:
        return "is unfinished"
    for name, version in state.inputs.items():
        # An optional input that is still absent has no version, and cannot be behind.
        source = store.table(name)
        if source and (store.table_version(source) != version or (version and staleness(store, source, known))):
            return f"is behind {name}"
    return None
