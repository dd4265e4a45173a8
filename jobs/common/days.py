"""A row's day in Spark, as `schemas.days` counts it. None of this depends on Spark's time zone."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from finlake.schemas.days import UNDATED, Days, date_of, runs_of
from finlake.schemas.table import AVAILABLE_ON, Table

_MOST_RANGES = 20


def day_number(column: str = "available_at") -> Column:
    """The day of a timestamp, or NULL."""
    return F.expr(_number(column, is_date=False))


def month_of(column: str = "available_at") -> Column:
    """The first day of a timestamp's month."""
    return F.trunc(F.date_from_unix_date(day_number(column)), "month")


def row_day(table: Table) -> Column:
    """The day by which a row of the table is laid out, or `UNDATED`."""
    return F.expr(f"coalesce({_number(table.time_column, _has_dates(table))}, {UNDATED})").alias("day")


def row_date(table: Table) -> Column:
    """The same as a date, which is NULL for the undated."""
    return F.date_from_unix_date(F.expr(_number(table.time_column, _has_dates(table)))).alias(AVAILABLE_ON.name)


def is_on(table: Table, days: Days) -> Column:
    """Whether a row's day is one of these. It compares the stored column with constants, which Parquet can skip by."""
    column, runs, is_date = table.time_column, runs_of(days), _has_dates(table)

    def between(first: int, last: int) -> str:
        if is_date:
            return f"{column} BETWEEN DATE '{date_of(first)}' AND DATE '{date_of(last)}'"
        return (
            f"{column} >= timestamp_seconds({first * 86_400}L) AND {column} < timestamp_seconds({(last + 1) * 86_400}L)"
        )

    if len(runs) <= _MOST_RANGES:
        conditions = [between(*each) for each in runs]
    else:
        conditions = [f"{between(runs[0][0], runs[-1][1])} AND {_number(column, is_date)} IN {tuple(days)}"]
    conditions += [f"{column} IS NULL"] * (UNDATED in days)
    return F.expr(" OR ".join(conditions) or "false")


def _has_dates(table: Table) -> bool:
    return any(each.name == table.time_column and each.type == "date" for each in table.stored_columns)


def _number(column: str, is_date: bool) -> str:
    return f"unix_date({column})" if is_date else f"int(floor(unix_seconds({column}) / 86400D))"
