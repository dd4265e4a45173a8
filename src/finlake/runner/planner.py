"""Which jobs must run, and why. Decided from table versions alone, without Spark."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pyspark.sql import DataFrame

from finlake.engines.session import Session
from finlake.errors import FinlakeError, UsageError
from finlake.jobs.common.encoding import Encode
from finlake.jobs.common.fitting import Fit
from finlake.jobs.job import Job
from finlake.schemas.catalog import TABLES
from finlake.schemas.evolution import shape
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.store.state import load_state
from finlake.store.tables import Store
from finlake.udfs.document import digest


@dataclass(frozen=True)
class Step:
    job: Job
    action: Literal["build", "update", "keep", "skip"]
    reason: str
    params: Any = None
    stamps: dict[str, str | None] = field(default_factory=dict)
    """Of the job's inputs, less those that the settings make needless."""
    recipe: str = ""
    """A hash of all that decides a unit's rows, apart from the unit's own document."""
    choices: str = ""
    """A hash of the part of that which settings decide: the job's params, and which inputs it reads."""

    @property
    def is_due(self) -> bool:
        return self.action in ("build", "update")

    def build(
        self, session: Session, rows_of: Callable[[Table], DataFrame], encode: Encode, fit: Fit = lambda *_: None
    ) -> DataFrame:
        inputs = {
            table.name: rows_of(table) if table.name in self.stamps else session.store.empty(session.spark, table)
            for table in self.job.inputs
        }
        further = {"params": self.params, "encode": encode, "fit": fit, "models": session.store.models}
        further["absent"] = frozenset(table.name for table in self.job.inputs if not self.stamps.get(table.name))
        return self.job.build(**inputs, **{name: value for name, value in further.items() if self.job.takes(name)})


class Planner:
    def __init__(self, store: Store, settings: Settings, jobs: Sequence[Job]) -> None:
        self._store, self._settings = store, settings
        self._jobs = {job.output.name: job for job in jobs}
        self._params: dict[Job, tuple[Any, str]] = {}
        """Each job's params and their `repr`, which for word lists runs to megabytes."""

    def plan(self, names: Sequence[str] = ()) -> list[Step]:
        """A step for each named table and all that it needs, in order. With no name, for every table."""
        steps: dict[str, Step] = {}
        costly = [job for job in self._jobs.values() if job.is_on_request(self._settings)]
        unasked = [job for job in costly if not self._store.exists(job.output)]
        places = {name: place for place, name in enumerate(self._jobs)}
        in_order = sorted(names, key=lambda name: places.get(name, -1))  # so that `if_built` sees the others
        for name in in_order or [name for name, job in self._jobs.items() if job not in unasked]:
            step = self._add(name, steps)
            if names and step and step.action == "skip":
                raise FinlakeError(f"{name} cannot be built: it {step.reason}")
        for job in [] if names else unasked:
            steps.setdefault(job.output.name, Step(job, "skip", "is built only once you name it"))
        return list(steps.values())

    def _add(self, name: str, steps: dict[str, Step]) -> Step | None:
        if name not in self._jobs:
            sources = {table.name for job in self._jobs.values() for table in job.inputs}
            sources |= {table.name for table in TABLES.values() if table.filled_by}
            if name in sources:
                return None
            close = difflib.get_close_matches(name, self._jobs, n=1)
            raise UsageError(
                f"no job builds {name}; "
                + (f"did you mean {close[0]}?" if close else f"choose from {', '.join(self._jobs)}")
            )
        if name not in steps:
            job = self._jobs[name]
            unbuilt = [
                each for each in job.if_built(self._settings) if not (each.name in steps or self._store.exists(each))
            ]
            inputs = tuple(table for table in job.inputs if table not in (*job.ignores(self._settings), *unbuilt))
            upstream = {table: self._add(table.name, steps) for table in inputs}
            steps[name] = self._step(job, upstream)
        return steps[name]

    def _step(self, job: Job, upstream: dict[Table, Step | None]) -> Step:
        if lacking := job.lacks(self._settings):
            return Step(job, "skip", f"needs the setting {lacking}")
        for table, step in upstream.items():
            if table not in job.optional and step and step.action == "skip":
                return Step(job, "skip", step.reason)
            if table not in job.optional and not step and not self._store.exists(table):
                return Step(job, "skip", f"needs {table.name}: run {table.filled_by}")
        if job not in self._params:
            params = job.params(self._settings)
            self._params[job] = params, repr(params)
        params, described = self._params[job]
        stamps = {table.name: self._store.stamp(table) for table in upstream}
        # An input that follows from each document alone is summed up by its recipe, and any other by its stamp.
        parts = [
            step.recipe if step and step.job.unit == "document" else stamps[table.name]
            for table, step in upstream.items()
            if table is not DOCUMENTS
        ]
        columns = [(each.name, shape(each.type), each.nullable) for each in job.output.columns]
        recipe = digest(job.output.name, str(job.version), repr(columns), described, repr(parts))
        choices = digest(described, *stamps)
        due = {table.name for table, step in upstream.items() if step and step.is_due}
        return Step(job, *self._decide(job, recipe, choices, stamps, due), params, stamps, recipe, choices)

    def _decide(
        self, job: Job, recipe: str, choices: str, stamps: dict[str, str | None], due: set[str]
    ) -> tuple[Literal["build", "update", "keep"], str]:
        if not self._store.exists(job.output):
            return "build", "not built yet"
        if reshaped := self._store.difference(job.output):
            return "update", f"its columns change: it {reshaped}"
        state = load_state(self._store, job.output)
        if state is None:
            return "build", "its last commit is not on record"
        if state.recipe != recipe and state.choices not in (None, choices):
            return "update", "its settings, model or word lists changed"
        if state.recipe != recipe:
            return "update", "its code changed, or an input's settings, model, code or rows"
        if not state.is_complete:
            return "update", "the last run did not finish"
        changed = [name for name, stamp in stamps.items() if name in due or state.inputs.get(name) != stamp]
        return ("update", f"{', '.join(changed)} changed") if changed else ("keep", "up to date")
