"""The bytes and files that a run would read and write, estimated from the tables' logs without Spark."""

from collections.abc import Sequence
from dataclasses import dataclass

from finlake.jobs.job import YEARLY
from finlake.runner.backlog import days_of, new_changes, whole_days
from finlake.runner.planner import Step
from finlake.runner.years import years_reached
from finlake.schemas.days import Days, day_of, months_of
from finlake.schemas.sources import DOCUMENTS
from finlake.store.data_files import DataFile
from finlake.store.layout import FILE_BYTES
from finlake.store.state import load_state
from finlake.store.tables import Store


@dataclass(frozen=True)
class Sizes:
    files_read: int
    bytes_read: int
    files_written: int | None
    bytes_written: int | None
    """None for a table that has never been built, whose rows are of unknown size."""


def sizes_of(store: Store, steps: Sequence[Step]) -> dict[str, Sizes]:
    """For each step that is due. It takes every row within reach of a change to come out differently."""
    found, due_days = dict[str, Sizes](), dict[str, set[int] | None]()
    for step in (each for each in steps if each.is_due):
        table = step.job.output
        days = due_days[table.name] = _due_days(store, step, due_days)
        replaced = store.data_files(table, days) if table.time_column else store.data_files(table)
        read, coming = list(replaced), [found[name] for name in step.versions if name in found]
        for source in map(step.tables.__getitem__, step.versions):
            reach = step.reaches.get(source.name)
            near = reach.read_by(days) if reach and days is not None else days if source.is_by_document else None
            read += store.data_files(source, near)
        found[table.name] = Sizes(
            len(read) + sum(each.files_written or 0 for each in coming),
            _bytes(read) + sum(each.bytes_written or 0 for each in coming),
            *(_written(store, step, replaced) if store.exists(table) else (None, None)),
        )
    return found


def _due_days(store: Store, step: Step, earlier: dict[str, set[int] | None]) -> set[int] | None:
    state = load_state(store, step.job.output) if store.exists(step.job.output) else None
    if (changes := new_changes(store, step, state)) is None or state is None:
        return None
    days = days_of(state.backlog)
    for name in changes:
        coming, reach = earlier.get(name, set()), step.reaches.get(name)
        if coming is None or (name in earlier and not reach and not step.tables[name].is_by_document):
            return None
        changed = days_of(changes[name]) | coming
        if step.unit in YEARLY:
            days |= years_reached(store, step, {name: changed})
            continue
        if (reached := reach.reached_from(changed) if reach and changed else changed) is None:
            return None
        days |= reached
    return set().union(*months_of(days)) if step.unit == "month" else days


def _written(store: Store, step: Step, replaced: Sequence[DataFile]) -> tuple[int, int]:
    """The files that are replaced, and the new documents at the table's present size for a document."""
    table, state = step.job.output, load_state(store, step.job.output)
    changes = new_changes(store, step, state) or {}
    own = changes.get(DOCUMENTS.name, [])
    documents = sum(each.rows for each in store.data_files(DOCUMENTS))
    new = sum(sum(each.days.values()) for each in own) + _documents_on(store, whole_days(own))
    size = _bytes(replaced) + round(new * _bytes(store.data_files(table)) / max(1, documents - new))
    return max(len(replaced), -(-size // FILE_BYTES)), size


def _documents_on(store: Store, days: Days) -> float:
    """As if each file's documents were spread evenly over its stretch of time."""
    total = 0.0
    for file in store.data_files(DOCUMENTS, days):
        first, last = map(day_of, file.span(DOCUMENTS.time) or (None, None))
        total += file.rows * sum(first <= day <= last for day in days) / (last - first + 1)
    return total


def _bytes(files: Sequence[DataFile]) -> int:
    return sum(each.size for each in files)
