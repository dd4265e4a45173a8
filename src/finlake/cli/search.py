"""`finlake search`."""

import re
import textwrap
from typing import Annotated

import typer

from finlake.cli import output
from finlake.cli.options import Since, Snapshot, Until
from finlake.errors import UsageError
from finlake.query.arguments import commas, day
from finlake.query.staleness import warn_if_stale
from finlake.runtime.progress import log, printable


def search(
    context: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="""Words, or a phrase as '"supply chain"'.""")],
    item: Annotated[
        list[str] | None, typer.Option("--item", metavar="ITEM", help="Only these Items or topics: 1A, mdna.")
    ] = None,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="ITEM=N", help="Multiply the score of an Item or topic.")
    ] = None,
    company: Annotated[
        list[str] | None, typer.Option("--company", metavar="NAME", help="A CIK, a ticker or the start of a name.")
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 10,
    snapshot: Snapshot = None,
    form: Annotated[output.Format, typer.Option("--format")] = "table",
) -> None:
    """Rank sections by BM25, and show a passage of each."""
    from finlake.query.search import Search, search
    from finlake.schemas.text import SECTIONS

    weights = [re.fullmatch(r"(.+?)\s*=\s*([0-9]+\.?[0-9]*|\.[0-9]+)", each) for each in commas(weight)]
    if not all(weights):
        raise UsageError("--weight takes an Item or topic and a number, as in --weight 1A=2")
    request = Search(
        words=" ".join(words),
        items=[_item(each) for each in commas(item)],
        weights={_item(match[1]): float(match[2]) for match in weights if match},
        companies=company or [],
        since=day(since),
        until=day(until, is_end=True),
        limit=limit,
    )
    store = context.obj.session(snapshot).store
    warn_if_stale(store, [SECTIONS])
    result = search(store, request)
    if not result.rows:
        log.info("no section matches")
    if form != "table":
        output.write(result.columns, result.rows, form)
        return
    for rank, (score, name, form_type, filed_on, number, doc_id, passage) in enumerate(result.rows, 1):
        about = " ".join(str(part) for part in (name, form_type, filed_on) if part)
        print(printable(f"{rank}. {about}, Item {number}, {doc_id} (score {score:.2f})"))
        print(textwrap.fill(printable(passage), 110, initial_indent="   ", subsequent_indent="   "), end="\n\n")


def _item(written: str) -> str:
    return re.sub(r"^item\s*", "", written, flags=re.I)
