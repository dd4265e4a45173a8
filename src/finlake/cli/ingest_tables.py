"""`finlake ingest`, for prices, companies, fundamentals, labels and glossaries."""

from collections.abc import Collection, Mapping
from datetime import date as Date
from datetime import timedelta
from typing import Annotated, Literal

import typer

from finlake.cli.options import Order, Paths, Prune, end_with_rejects, print_counts
from finlake.errors import UsageError
from finlake.query.arguments import day
from finlake.runtime.progress import log
from finlake.schemas.boundaries import BOUNDARY_LABELS
from finlake.schemas.market import COMPANIES, FUNDAMENTALS, PRICES
from finlake.schemas.numerals import NUMERAL_LABELS
from finlake.schemas.risks import RISK_LABELS
from finlake.schemas.table import Table
from finlake.schemas.terms import GLOSSARY, TERM_LABELS
from finlake.schemas.topics import TOPIC_LABELS

Map = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="COLUMN=HEADING", help="Your heading for one of finlake's columns: close=Kurs."),
]
Mark = Annotated[
    Literal["point", "comma"] | None,
    typer.Option("--decimal", help="How to read 1,234 and 1.234, if no other number in the file tells."),
]
Ticker = Annotated[str | None, typer.Option(help="For a file about one company, with no column for it.")]


def prices(
    context: typer.Context,
    paths: Paths,
    ticker: Ticker = None,
    columns: Map = None,
    date_order: Order = None,
    decimal: Mark = None,
    prune: Prune = False,
) -> None:
    """Daily prices as CSV, Excel, Parquet, Stata or SAS: Yahoo, CRSP, Compustat, a column for each ticker, or yours."""
    from finlake.udfs.market.prices import NAMES

    _ingest(context, PRICES, paths, _mapped(columns, NAMES), {"ticker": ticker}, date_order, decimal, prune)


def companies(
    context: typer.Context,
    paths: Paths,
    valid_from: Annotated[str | None, typer.Option(metavar="DATE", help="For links that state no first day.")] = None,
    valid_to: Annotated[str | None, typer.Option(metavar="DATE", help="For links that state no last day.")] = None,
    columns: Map = None,
    date_order: Order = None,
    prune: Prune = False,
) -> None:
    """Links between CIKs and tickers, with names and sectors. Also the SEC's company_tickers.json."""
    from finlake.udfs.market.companies import NAMES

    constants = {"valid_from": day(valid_from), "valid_to": day(valid_to, is_end=True)}
    _ingest(context, COMPANIES, paths, _mapped(columns, NAMES), constants, date_order, None, prune)


def fundamentals(
    context: typer.Context,
    paths: Paths,
    ticker: Ticker = None,
    date: Annotated[
        str | None, typer.Option(help="The day on which the values were public, if none is stated.")
    ] = None,
    lag_days: Annotated[
        int | None,
        typer.Option(min=0, max=3650, help="Days from a period's end to publication, if not stated. Default: 120."),
    ] = None,
    columns: Map = None,
    date_order: Order = None,
    decimal: Mark = None,
    prune: Prune = False,
) -> None:
    """A table with a company, a date and one column per variable. Also the SEC's companyfacts JSON."""
    from finlake.udfs.market.fundamentals import NAMES

    constants = {"ticker": ticker, "published_on": day(date, is_end=True)}
    _ingest(context, FUNDAMENTALS, paths, _mapped(columns, NAMES), constants, date_order, decimal, prune, lag_days)


def labels(
    context: typer.Context,
    task: Annotated[str, typer.Argument(help="risks, numerals, terms, topics or boundaries.")],
    paths: Paths,
    columns: Map = None,
    prune: Prune = False,
) -> None:
    """Training labels. Models are then fitted by `run`.

    risks: `text`, and a `label` of 1 or 0. numerals: `text`, `numeral` and `entity`. terms: `term` and `label`.
    topics: `label`, `parent` and `keyword`. boundaries: FinSBD's JSON, or `text`, `start` and `end`.
    """
    from finlake.udfs.tabular import boundary_labels, labels, numeral_labels, term_labels, topic_labels

    tasks = {
        ("risks", "risk", "risk_sentences"): (RISK_LABELS, labels.NAMES),
        ("numerals", "numeral"): (NUMERAL_LABELS, numeral_labels.NAMES),
        ("terms", "term"): (TERM_LABELS, term_labels.NAMES),
        ("topics", "topic", "news"): (TOPIC_LABELS, topic_labels.NAMES),
        ("boundaries", "boundary", "sentences"): (BOUNDARY_LABELS, boundary_labels.NAMES),
    }
    if not (chosen := next((each for names, each in tasks.items() if task.lower().replace("-", "_") in names), None)):
        raise UsageError(f"there is no task {task}; those that take labels are {', '.join(n[0] for n in tasks)}")
    _ingest(context, chosen[0], paths, _mapped(columns, chosen[1]), {}, None, None, prune)


def glossary(context: typer.Context, paths: Paths, columns: Map = None, prune: Prune = False) -> None:
    """An ontology in RDF, such as FIBO, or a table of `term`, `definition`, `synonyms` and `parent`."""
    from finlake.udfs.tabular.glossaries import NAMES

    _ingest(context, GLOSSARY, paths, _mapped(columns, NAMES), {}, None, None, prune)


def _mapped(assignments: list[str] | None, names: Collection[str]) -> dict[str, str]:
    mapped = {}
    for assignment in assignments or []:
        name, equals, heading = assignment.partition("=")
        if not equals or name.strip().lower() not in names:
            raise UsageError(f"--map takes COLUMN=HEADING, not {assignment}. The columns are {', '.join(names)}")
        mapped[name.strip().lower()] = heading.strip()
    return mapped


def _ingest(
    context: typer.Context,
    table: Table,
    paths: list[str],
    columns: dict[str, str],
    constants: Mapping[str, object],
    order: Order,
    decimal: Mark,
    prune: bool,
    lag_days: int | None = None,
) -> None:
    from finlake.ingest.ingest import ingest
    from finlake.ingest.summary import Summary
    from finlake.ingest.tables import table_reader
    from finlake.udfs.market.fundamentals import USUAL_LAG_DAYS
    from finlake.udfs.market.table import Options

    given = {name: value for name, value in constants.items() if value}
    tomorrow = Date.today() + timedelta(days=1)  # it may already be tomorrow in Asia
    options = Options(tomorrow, columns, given, order, decimal and ("," if decimal == "comma" else "."), lag_days)
    with context.obj.session() as session:
        counts = ingest(session, paths, table_reader(table, options), prune, summary=(summary := Summary(table)))
    print_counts(counts, "Rows", summary.lines())
    if counts["assumed_lag"]:
        log.warning(
            "%s values have no day of publication, and count as public %s days after their period (see --lag-days)",
            f"{counts['assumed_lag']:,}",
            USUAL_LAG_DAYS if lag_days is None else lag_days,
        )
    end_with_rejects(counts, "rows")
