"""The catalog, and the built-in tables. Reading a lake needs only the tables, and so imports no job."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from finlake.errors import UsageError
from finlake.jobs.job import FeatureColumns, Job
from finlake.schemas.copies import FILES, copies_of
from finlake.schemas.sources import DOCUMENTS, REJECTS
from finlake.schemas.table import Table


@dataclass(frozen=True)
class Catalog:
    """`Store.catalog` gives one with only the tables, and `discovery.catalog_of` one with the jobs too."""

    tables: Mapping[str, Table]
    jobs: Mapping[str, Job] = field(default_factory=dict)
    """By the name of their table, each after those that it reads from."""
    feature_columns: Mapping[str, FeatureColumns] = field(default_factory=dict)
    """The declaration behind each measure in `features`, by the column's name."""
    orphans: Mapping[str, str] = field(default_factory=dict)
    """Users' tables that the lake has and that no module declares any more, with what to say of each."""
    missing_modules: Sequence[str] = ()

    def table(self, name: str) -> Table:
        if name not in self.tables:
            raise UsageError(f"there is no table {name}; {suggestion(name, list(self.tables))}")
        return self.tables[name]

    @property
    def ingested(self) -> list[Table]:
        """The tables whose rows are copies of those in users' files."""
        sources = (each for each in self.tables.values() if each.filled_by and each is not REJECTS)
        return [each for each in sources if "source" in each.names]

    @property
    def stored(self) -> list[Table]:
        """All tables, with the hidden ones that only `ingest` reads."""
        return [*self.tables.values(), FILES, *map(copies_of, self.ingested)]


@cache
def built_in_tables() -> dict[str, Table]:
    """Those in `schemas/`: `documents`, the others that users fill, and then the derived ones, each by name."""
    tables = (each for each in declared_in("finlake.schemas") if isinstance(each, Table) and each is not FILES)
    in_order = sorted(tables, key=lambda each: (each is not DOCUMENTS, not each.filled_by, each.name))
    return {each.name: each for each in in_order}


def declared_in(package: str) -> Iterator[object]:
    """All that the modules of a package hold at their top level. What one imports from another comes twice."""
    for found in walk_packages(import_module(package).__path__, f"{package}."):
        yield from vars(import_module(found.name)).values()


def suggestion(unknown: str, names: list[str]) -> str:
    close = difflib.get_close_matches(unknown, names, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"
