"""The options that stand before the command, and what several commands share."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

import typer

from finlake.cli.output import Format
from finlake.config import load_settings
from finlake.engines.session import Session
from finlake.errors import BadInput, UsageError
from finlake.pinned import PinnedStore
from finlake.progress import log, log_to_stderr
from finlake.runner.snapshots import open_snapshot
from finlake.runner.state import staleness
from finlake.schemas.settings import Settings
from finlake.schemas.table import Table
from finlake.store import Store

REJECTED_INPUTS = 3
"""The exit status of a command that finished, but not with every input."""

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Files, folders, globs or URIs; plain, .gz, .xz or .zip."),
]
Append = Annotated[bool, typer.Option("--append", help="Keep what a changed file no longer holds.")]
Form = Annotated[Format, typer.Option("--format", help="`table` rounds numbers and shortens long text.")]
Engine = Annotated[Literal["duckdb", "spark"], typer.Option(help="DuckDB needs no JVM.")]
Snapshot = Annotated[str | None, typer.Option(metavar="NAME", help="Read the tables as this snapshot has them.")]
Order = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option(help="How to read 01/02/24, if no other date in the file tells."),
]


@dataclass(frozen=True)
class Options:
    lake: str | None
    profile: str | None
    assignments: list[str]
    verbose: bool

    def settings(self, default_profile: str = "local") -> Settings:
        overrides: dict[str, object] = {}
        for assignment in self.assignments:
            key, equals, value = assignment.partition("=")
            if not equals:
                raise UsageError(f"--set takes KEY=VALUE, not {re.split('[ :]', assignment)[0]}")
            overrides[key.strip()] = value
        if self.lake is not None:
            overrides["lake"] = self.lake
        if self.verbose:
            overrides["verbose"] = True
        settings = load_settings(self.profile, overrides, default_profile)
        log_to_stderr(settings.verbose)
        return settings

    def session(self, snapshot: str | None = None) -> Session:
        session = Session(self.settings())
        if snapshot is not None:
            session.store = open_snapshot(session.store, snapshot)
        return session


def commas(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]


def day(written: str | None, is_end: bool = False) -> date | None:
    """A date. A year stands for its first day, or at the end of a range for its last."""
    from finlake.udfs.tabular.dates import read_date

    if written and re.fullmatch("(19|20)[0-9]{2}", written):
        return date(int(written), 12, 31) if is_end else date(int(written), 1, 1)
    try:
        return read_date(written, None)[0] if written else None
    except BadInput:
        raise UsageError(f"{written!r} is not a clear date; write it as YYYY-MM-DD, or give a year") from None


def end_with_rejects(counts: Counter[str], things: str) -> None:
    """Warn of what an ingest took away, and set the exit status."""
    if counts["moved"]:
        log.warning("%s %s replaced those of another file that had the same key", f"{counts['moved']:,}", things)
    if counts["removed"]:
        log.warning(
            "%s %s were removed, as their file no longer holds them; --append keeps them",
            f"{counts['removed']:,}",
            things,
        )
    if counts["rejected"]:
        log.warning('every reason is in: finlake sql "SELECT * FROM rejects" --format csv')
        raise typer.Exit(REJECTED_INPUTS)


def warn_if_stale(store: Store, tables: Iterable[Table]) -> None:
    for table in tables:
        if store.exists(table) and (reason := staleness(store, table)):
            advice = f"; `finlake run {table.name}` brings it up to date"
            log.warning(
                "%s %s%s", table.name, reason, f" in {store.label}" if isinstance(store, PinnedStore) else advice
            )
