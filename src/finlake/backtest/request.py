"""What a panel is asked for, checked against the lake."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from fnmatch import fnmatchcase
from typing import Any, get_args

from finlake.catalog.catalog import suggestion
from finlake.errors import UsageError
from finlake.query.arguments import commas, day
from finlake.schemas.sources import KINDS
from finlake.schemas.table import Column, Table
from finlake.udfs.backtest.periods import Every

INDUSTRIES = ("sic2", "sic3", "sic4", "sector", "industry")
Names = str | Iterable[str] | None
Day = str | int | date | None

_NUMBERS = ("double", "float", "long", "integer", "boolean")
_LONGEST_AGE_DAYS = 100_000
_MOST_PERIODS_AHEAD = 260


@dataclass(frozen=True)
class Request:
    columns: tuple[str, ...]
    """Columns of `features`. `safe_enrichment.roa` is one key of a map."""
    every: Every
    kinds: tuple[str, ...]
    forms: tuple[str, ...]
    since: date | None
    until: date | None
    max_age_days: float
    industry: str | None


def request_of(
    features: Table,
    columns: Iterable[Names],
    *,
    every: str,
    kind: Names,
    form: Names,
    since: Day,
    until: Day,
    max_age: float | timedelta | None,
    industry: str | None,
    only_numbers: bool = False,
) -> Request:
    names = [found for given in columns for name in _listed(given) for found in _columns(features, name, only_numbers)]
    if not names:
        raise UsageError("name a column of features, such as tone")
    if industry and "industry" in names:
        raise UsageError("the panel has its own column industry; give the measure another name")
    first, last = (day(None if each is None else str(each), is_end) for each, is_end in ((since, False), (until, True)))
    if first and last and first > last:
        raise UsageError(f"--since {first} is after --until {last}")
    days = max_age / timedelta(days=1) if isinstance(max_age, timedelta) else max_age
    if days is not None and not days > 0:
        raise UsageError("--max-age is a number of days above 0")
    return Request(
        tuple(dict.fromkeys(names)),
        _one_of(get_args(Every), every, "period"),
        tuple(_one_of(KINDS, each, "kind") for each in _listed(kind)),
        tuple(each.upper() for each in _listed(form)),
        first,
        last,
        min(days or _LONGEST_AGE_DAYS, _LONGEST_AGE_DAYS),
        industry and _one_of(INDUSTRIES, industry, "scheme of industries"),
    )


def horizons_of(given: int | str | Iterable[int | str] | None) -> tuple[int, ...]:
    """Numbers of periods, from 3, [1, 3] or "1,3"."""
    periods = [] if given is None or given is False else [1] if given is True else given
    written = commas(map(str, periods if isinstance(periods, Iterable) and not isinstance(periods, str) else [periods]))
    if not all(each.isascii() and each.isdigit() and 1 <= int(each[:9]) <= _MOST_PERIODS_AHEAD for each in written):
        raise UsageError(f"horizons are numbers of periods from 1 to {_MOST_PERIODS_AHEAD}, such as 1,3,12")
    return tuple(sorted(set(map(int, written))))


def _listed(given: Names) -> list[str]:
    return [] if given is None else commas([given] if isinstance(given, str) else map(str, given))


def _one_of(choices: Collection[str], given: str, what: str) -> Any:
    if (name := str(given).strip().lower()) not in choices:
        raise UsageError(f"there is no {what} {given}; choose from {', '.join(choices)}")
    return name


def _columns(features: Table, given: str, only_numbers: bool) -> list[str]:
    """Where numbers are needed, a pattern passes over the columns that have none."""
    name, _, key = given.removeprefix("features.").partition(".")
    found = [each for each in features.columns if fnmatchcase(each.name.lower(), name.lower())]
    if not found:
        hint = suggestion(name.lower(), list(features.names))
        hint = hint if hint.startswith("did") else '`finlake sql "DESCRIBE features"` lists them.'
        raise UsageError(f"features has no column {name}; {hint} A new measure needs `finlake run features` first")
    if key and not all(map(_is_map, found)):
        raise UsageError(f"features has no column {given}: only a map, such as safe_enrichment, has keys")
    if only_numbers and not key:
        if not (numeric := [each for each in found if each.type in _NUMBERS and each.name != "cik"]):
            advice = f"name one of its keys, as in {name}.KEY" if _is_map(found[0]) else "name a measure, such as tone"
            raise UsageError(f"{name} holds no numbers by which to rank firms; {advice}")
        found = numeric
    return [f"{each.name}.{key}" if key else each.name for each in found]


def _is_map(column: Column) -> bool:
    return not isinstance(column.type, str) and column.type["type"] == "map"
