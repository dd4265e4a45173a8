"""The global options, which come before the command, and the options and helpers that several commands share."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

import typer

from finlake.cli.output import Format
from finlake.engines.session import Session
from finlake.errors import UsageError
from finlake.runtime.progress import log, log_to_stderr
from finlake.schemas.settings import Settings
from finlake.settings.loading import Layers, given_layers, layered
from finlake.store.snapshots import open_snapshot

REJECTED_INPUTS = 3
"""The exit status of a command that finished but rejected some of its inputs."""
_WARNINGS = {
    "moved": "replaced those of another file that had the same key",
    "outranked": "give way to other values in another file. They return if you `remove` that file",
    "restated": "restate a figure, and its first report stays; --prune takes a file's figures as they are now",
    "kept": "were kept though their file no longer holds them, or all of their values; --prune drops them",
}

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Files, folders, globs or URIs; plain, .gz, .xz or .zip."),
]
Prune = Annotated[
    bool,
    typer.Option("--prune/--append", help="Drop, or keep, the rows that these files held before and hold no longer."),
]
Form = Annotated[Format, typer.Option("--format", help="`table` rounds numbers and shortens long text.")]
Engine = Annotated[Literal["duckdb", "spark"], typer.Option(help="DuckDB needs no JVM.")]
Snapshot = Annotated[str | None, typer.Option(metavar="NAME", help="Read the tables as this snapshot has them.")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="First filing date, or year.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="Last filing date, or year.")]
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

    def layers(self, default_profile: str = "local") -> Layers:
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
        return given_layers(self.profile, overrides, default_profile)

    def settings(self, default_profile: str = "local") -> Settings:
        settings = layered(self.layers(default_profile))
        log_to_stderr(settings.verbose)
        return settings

    def session(self, snapshot: str | None = None) -> Session:
        session = Session(self.settings(), is_one_command=True)
        if snapshot is not None:
            session.store = open_snapshot(session.store, snapshot)
        return session


def print_counts(counts: Counter[str], things: str, summary: Iterable[str] = ()) -> None:
    """Print what an ingest understood, and then what it did. `things` is `Rows` or `Documents`."""
    for line in summary:
        print(line)
    renamed = min(counts["renamed"], counts["added"])  # each was removed, then added under another key
    totals = {
        "added": counts["added"] - renamed,
        "replaced": counts["replaced"] + counts["moved"] + renamed,
        "unchanged": counts["unchanged"],
        "duplicates left out": counts["duplicate"],
        "superseded by a better copy": counts["superseded"],
        "outranked by another file": counts["outranked"],
        "left as first reported": counts["restated"],
        "kept": counts["kept"],
        "removed": counts["removed"] + counts["renamed"] - renamed,
        "rejected": counts["rejected"],
    }
    told = ", ".join(f"{count:,} {name}" for name, count in totals.items() if count or name in ("added", "rejected"))
    print(f"Files: {counts['files']:,}, of which {counts['skipped']:,} unchanged. {things}: {told}.")


def end_with_rejects(counts: Counter[str], things: str) -> None:
    """Warn about rows that differ between the lake and the files, and exit with an error if any input was rejected."""
    for verdict, warning in _WARNINGS.items():
        if counts[verdict]:
            log.warning("%s %s %s", f"{counts[verdict]:,}", things, warning)
    if counts["rejected"]:
        log.warning('every reason is in: finlake sql "SELECT * FROM rejects" --format csv')
        raise typer.Exit(REJECTED_INPUTS)
