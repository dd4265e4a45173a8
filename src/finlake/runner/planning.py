"""A plan under the lake's own settings and the command's, which says what a change of settings will rebuild."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from pathlib import Path

from finlake.engines.session import Session
from finlake.errors import FinlakeError
from finlake.jobs.job import Job
from finlake.models.model import Model
from finlake.models.source import locate
from finlake.runner.planner import Planner, Step
from finlake.runtime.progress import log
from finlake.schemas.settings import Settings
from finlake.settings.loading import flattened
from finlake.settings.memory import Values, recall, stated
from finlake.store.state import load_state


@dataclass(frozen=True)
class Plan:
    planner: Planner
    steps: list[Step]
    settings: Values
    """What the lake is to remember if the plan is run."""


def announced_plan(session: Session, jobs: Sequence[Job], names: Sequence[str]) -> Plan:
    before = recall(session)
    planner = Planner(session.store, session.settings, jobs)
    steps = planner.plan(names)
    values = stated(session.settings)
    defaults = dict(flattened(Settings().model_dump(mode="json")))
    pins = _commits(defaults | values, steps)
    # A model's first commit is no change, and nor is a branch that still leads to the same one.
    now = values | {key: value for key, value in pins.items() if key in before or key in values}
    changed = [key for key in defaults if now.get(key, defaults[key]) != before.get(key, defaults[key])]
    if changed and (rebuilt := _rebuilt(session, planner, jobs, steps)):
        for key in changed:
            log.warning(
                "%s changes from %s to %s", key, *(_shown(each.get(key, defaults[key])) for each in (before, now))
            )
        planned = {step.job.output.name for step in steps}
        for verb, is_planned in (("rebuilds", True), ("leaves for a later run to rebuild", False)):
            if tables := [name for name in rebuilt if (name in planned) == is_planned]:
                log.warning("that %s %s", verb, ", ".join(tables))
    return Plan(planner, steps, values | pins)


def _commits(values: Values, steps: list[Step]) -> Values:
    """For each setting whose model these steps apply: its name, and its commit or its folder's hash."""
    used = defaultdict(set)
    for model in (model for step in steps for model in _models_in(step.params)):
        used[model.name].add(model.revision)
    pins: Values = {}
    for key, name in values.items():
        if key.endswith(".model") and name in used:
            revision = values[revision_key := key.removesuffix("model") + "revision"]
            with suppress(FinlakeError):  # another setting names the same model, and this one's branch is not at hand
                if Path(name).is_dir():
                    revision = min(used[name])
                elif not re.fullmatch("[0-9a-f]{40}", revision):
                    revision = locate(name, revision, "").revision
                pins |= {key: name, revision_key: revision}
    return pins


def _models_in(params: object) -> Iterator[Model]:
    if isinstance(params, Model):
        yield params
    elif is_dataclass(params) or isinstance(params, dict):
        yield from _models_in(list((params if isinstance(params, dict) else vars(params)).values()))
    elif isinstance(params, tuple | list):
        for each in params:
            yield from _models_in(each)


def _rebuilt(session: Session, planner: Planner, jobs: Sequence[Job], steps: list[Step]) -> list[str]:
    """The stored tables whose own settings have changed, and those built from them."""
    store, planned, found = session.store, {step.job: step for step in steps}, list[str]()
    for job in (each for each in jobs if store.exists(each.output)):
        with suppress(FinlakeError):  # a table that this command leaves alone may need a model that is not at hand
            step, state = planned.get(job) or planner.plan([job.output.name])[-1], load_state(store, job.output)
            if step.is_due and (not state or state.choices != step.choices or step.stamps.keys() & found):
                found.append(job.output.name)
    return found


def _shown(value: object) -> str:
    return (",".join(value) if isinstance(value, list) else "" if value is None else str(value)) or "unset"
