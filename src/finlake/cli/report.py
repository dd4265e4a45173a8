"""`finlake report`."""

from typing import Annotated

import typer

from finlake.cli.options import Snapshot
from finlake.errors import UsageError


def report(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[COMPANY]", help="A CIK, a ticker or words of a name. Default: the whole lake."),
    ] = None,
    company: Annotated[str | None, typer.Option("--company", metavar="NAME", help="The same as COMPANY.")] = None,
    to: Annotated[
        str, typer.Option("--to", "--output", "-o", metavar="FILE|FOLDER|URI", help="Default: the current folder.")
    ] = ".",
    word: Annotated[
        str | None, typer.Option("--word", metavar="WORD", help="A word in word_drift. Default: the top-ranked one.")
    ] = None,
    variable: Annotated[
        str | None, typer.Option(metavar="NAME", help="The variable that colours the map. Default: the most enriched.")
    ] = None,
    horizon: Annotated[
        int | None, typer.Option(metavar="DAYS", help="3, 7, 15 or 30 trading days. Default: the longest with results.")
    ] = None,
    snapshot: Snapshot = None,
) -> None:
    """Write one self-contained HTML page on the lake or on a company."""
    from finlake.report.page import write_report

    if words and company is not None:
        raise UsageError("name the company once: either as an argument or with --company")
    name = " ".join(words) if words else company
    print(write_report(context.obj.session(snapshot).store, to, name, word=word, variable=variable, horizon=horizon))
