"""Which tables a run covers: those that it names, and those that they are built from."""

from functools import cache

from finlake.catalog.catalog import Catalog, suggestion
from finlake.errors import FinlakeError, UsageError
from finlake.jobs.job import Input, Job
from finlake.runner.choices import holds, in_use
from finlake.schemas.features import FEATURES
from finlake.schemas.measures import table_of
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.store.tables import Store


class Wanted:
    """A table is *costly* if its job applies a model or is on request. One is begun only where it is asked for."""

    def __init__(self, store: Store, settings: Settings, catalog: Catalog) -> None:
        self._settings, self._catalog = settings, catalog
        self._exists = cache(lambda name: store.exists(catalog.tables[name]))
        self._visited: set[tuple[str, bool]] = set()
        self.names: set[str] = set()

    def add_all(self) -> None:
        for name, job in self._catalog.jobs.items():
            if not self._waits_for_request(job) or self._exists(name):
                self.add(name)

    def add_named(self, name: str) -> list[str]:
        """A table, or `features.COLUMN`. Returns the tables without which the request cannot be met."""
        table, _, column = name.partition(".")
        if column and table == FEATURES.name:
            needed = self._inputs_of_column(column)
            for each in needed:
                self.add(each, is_frugal=True)
            return [*needed, *self.add_named(table)]
        if name not in self._catalog.tables:
            if name in self._settings.measures:
                return self.add_named(table_of(name))
            if name in self._catalog.feature_columns:
                raise UsageError(f"{name} is a column of features; did you mean features.{name}?")
            raise UsageError(f"no job builds {name}; {suggestion(name, list(self._catalog.jobs))}")
        self.add(name)
        return [name]

    def add(self, name: str, is_frugal: bool = False) -> None:
        """A frugal request begins no costly table that this one can do without."""
        if (name, is_frugal) in self._visited:
            return
        self._visited.add((name, is_frugal))
        self.names.add(name)
        for each in self.inputs_of(name):
            if each.need == "required" or (each.need == "optional" and not is_frugal):
                self.add(each.name, is_frugal)
            elif self._is_cheap(each.name):
                self.add(each.name, is_frugal=True)

    def inputs_of(self, name: str) -> list[Input]:
        """Those that the table's job reads under these settings, and `documents` if its rows take their days."""
        if not (job := self._catalog.jobs.get(name)):
            return []
        reads = [each for each in job.reads if holds(each.when, self._settings)]
        return [*reads, Input(DOCUMENTS.name)] if job.output.time_column else reads

    def _is_cheap(self, name: str) -> bool:
        """Whether it can be brought up to date without beginning a costly table."""
        if not (job := self._catalog.jobs.get(name)) or self._exists(name):
            return True
        # To name a model in `measures` is to ask for it.
        has_unasked_model = any(not each.startswith("measures.") for each in in_use(job.models, self._settings))
        if self._waits_for_request(job) or has_unasked_model:
            return False
        return all(self._is_cheap(each.name) for each in self.inputs_of(name) if each.need == "required")

    def _waits_for_request(self, job: Job) -> bool:
        if not (request := job.on_request):
            return False
        is_implied = bool(request.unless) and all(holds(each, self._settings) for each in request.unless)
        return not is_implied or bool(request.or_for and self._exists(request.or_for))

    def _inputs_of_column(self, column: str) -> list[str]:
        names = self._catalog.tables[FEATURES.name].names
        if column not in names:
            raise UsageError(f"features has no column {column}; {suggestion(column, names)}")
        if not (group := self._catalog.feature_columns.get(column)):
            return []
        needed = [each for each in group.reads if each.need == "required"]
        needed += [group.also_needs[column]] if column in group.also_needs else []
        if unmet := [each.when for each in needed if not holds(each.when, self._settings)]:
            raise FinlakeError(f"features.{column} cannot be built: it needs the setting {unmet[0]}")
        return [each.name for each in needed]
