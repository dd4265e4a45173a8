"""`finlake similar`."""

from typing import Annotated

import typer

from finlake.cli import output
from finlake.errors import FinlakeError, UsageError
from finlake.query.arguments import day
from finlake.query.staleness import warn_if_stale


def similar(
    context: typer.Context,
    company: Annotated[
        list[str] | None, typer.Argument(metavar="[COMPANY]", help="A CIK, a ticker or words of a name.")
    ] = None,
    theme: Annotated[str | None, typer.Option(metavar="WORDS", help="Find firms by words instead.")] = None,
    between: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="Place firms on the axis from A, at 0, to B, at 1.")
    ] = None,
    year: Annotated[
        int | None, typer.Option(min=1900, max=2999, help="Default: the latest year with enough firms.")
    ] = None,
    as_of: Annotated[
        str | None,
        typer.Option(
            "--date", metavar="DATE", help="Use each firm's latest text as known by the end of this day, in UTC."
        ),
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of firms.methods. Default: the first.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000)] = 10,
    form: Annotated[output.Format, typer.Option("--format")] = "table",
) -> None:
    """List the firms that are most like a company or a theme."""
    from finlake.query.similar import Firms
    from finlake.schemas.firms import CARRIED_EMBEDDINGS, FIRM_EMBEDDINGS, FIRM_VECTORS
    from finlake.settings.memory import recall
    from finlake.store.state import load_state

    name = " ".join(company or []).strip()
    if bool(name) + (theme is not None) + bool(between) != 1:
        raise UsageError("name one of a company, a --theme, or two companies with --between")
    if year and as_of:
        raise UsageError("give either --year or --date")
    session, last_day = context.obj.session(), day(as_of, is_end=True)
    store = session.store
    warn_if_stale(store, [FIRM_VECTORS])
    firms = Firms(store, method, year, limit)
    if last_day:
        warn_if_stale(store, [CARRIED_EMBEDDINGS])
        recall(session)
        firms.go_back_to(last_day, session.settings.firms)
    state = load_state(store, FIRM_VECTORS)
    is_current = state and state.inputs[FIRM_EMBEDDINGS.name] == store.table_version(FIRM_EMBEDDINGS)
    if theme is not None and (not is_current or store.difference(FIRM_VECTORS)):
        raise FinlakeError("the firms' vectors may be those of an older model: run finlake run firm_vectors")
    result = firms.between(*between) if between else firms.near_company(name) if name else firms.near_theme(theme or "")
    output.write(result.columns, result.rows, form)
