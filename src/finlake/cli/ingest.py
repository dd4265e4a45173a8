"""`finlake ingest`."""

from collections import Counter
from typing import Annotated, Literal

import typer

from finlake.cli.options import REJECTED_INPUTS
from finlake.progress import log

app = typer.Typer(help="Bring files into the lake.", no_args_is_help=True)

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Files, folders, globs or URIs; plain, .gz, .xz or .zip."),
]
Append = Annotated[bool, typer.Option("--append", help="Keep the documents that a changed file no longer holds.")]


@app.command()
def filings(context: typer.Context, paths: Paths, append: Append = False) -> None:
    """EDGAR submissions, and lone HTML or text documents."""
    from finlake.jobs.ingest.files import filings_reader
    from finlake.runner.ingest import ingest

    with context.obj.session() as session:
        _report(ingest(session, paths, filings_reader(session.settings.run.file_seconds), append))


@app.command()
def texts(
    context: typer.Context,
    paths: Paths,
    append: Append = False,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        typer.Option(help="How to read 01/02/2024, if no other date in the file tells."),
    ] = None,
) -> None:
    """Ready text as CSV, JSON Lines or Parquet, with a column `text`."""
    from finlake.jobs.ingest.files import texts_reader
    from finlake.runner.ingest import ingest

    with context.obj.session() as session:
        _report(ingest(session, paths, texts_reader(date_order), append))


@app.command()
def lexicon(context: typer.Context, name: str, file: str) -> None:
    """A word list, which becomes a scorer of non-GAAP tone under NAME."""
    from finlake.runner.lexicons import ingest_lexicon

    counts = ingest_lexicon(context.obj.session().store, name, file)
    print(f"{name}: " + ", ".join(f"{count:,} {category}" for category, count in counts.most_common(10)))


def _report(counts: Counter[str]) -> None:
    totals = {
        "added": counts["added"],
        "replaced": counts["replaced"] + counts["moved"],
        "unchanged": counts["unchanged"] + counts["restamped"],
        "duplicates left out": counts["duplicate"],
        "removed": counts["removed"],
        "rejected": counts["rejected"],
    }
    documents = ", ".join(
        f"{count:,} {name}" for name, count in totals.items() if count or name in ("added", "rejected")
    )
    print(f"Files: {counts['files']:,}, of which {counts['skipped']:,} unchanged. Documents: {documents}.")
    if counts["moved"]:
        log.warning("%s documents replaced those of another file that had the same id", f"{counts['moved']:,}")
    if counts["removed"]:
        log.warning(
            "%s documents were removed, as their file no longer holds them; --append keeps such documents",
            f"{counts['removed']:,}",
        )
    if counts["rejected"]:
        log.warning('every reason is in: finlake sql "SELECT * FROM rejects" --format csv')
        raise typer.Exit(REJECTED_INPUTS)
