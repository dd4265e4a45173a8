"""A row's day in Spark, as `schemas.days` counts it. None of this depends on Spark's time zone."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from finlake.schemas.days import UNDATED, Days, date_of, new_years_among, runs_of
from finlake.schemas.table import AVAILABLE_ON, Table

_MOST_RANGES = 20


def day_number(column: str = "available_at") -> Column:
    """The day of a timestamp, or NULL."""
    return F.expr(_number(column, "timestamp"))


def month_of(column: str = "available_at") -> Column:
    """The first day of a timestamp's month."""
    return F.trunc(F.date_from_unix_date(day_number(column)), "month")


def row_day(table: Table) -> Column:
    """The day by which a row of the table is laid out, or `UNDATED`."""
    return F.expr(f"coalesce({_number(table.time_column, _type_of_time(table))}, {UNDATED})").alias("day")


def row_date(table: Table) -> Column:
    """The same as a date, which is NULL for the undated."""
    return F.date_from_unix_date(F.expr(_number(table.time_column, _type_of_time(table)))).alias(AVAILABLE_ON.name)


def is_on(table: Table, days: Days) -> Column:
    """Whether a row's day is one of these. It compares the stored column with constants, which Parquet can skip by."""
    column, runs, kind = table.time_column, runs_of(days), _type_of_time(table)

    def between(first: int, last: int) -> str:
        if kind == "date":
            return f"{column} BETWEEN DATE '{date_of(first)}' AND DATE '{date_of(last)}'"
        return (
            f"{column} >= timestamp_seconds({first * 86_400}L) AND {column} < timestamp_seconds({(last + 1) * 86_400}L)"
        )

    if table.is_by_year:
        conditions = [f"{column} = {each.year}" for each in map(date_of, sorted(new_years_among(days))) if each]
    elif len(runs) <= _MOST_RANGES:
        conditions = [between(*each) for each in runs]
    else:
        conditions = [f"{between(runs[0][0], runs[-1][1])} AND {_number(column, kind)} IN {tuple(days)}"]
    conditions += [f"{column} IS NULL"] * (UNDATED in days)
    return F.expr(" OR ".join(conditions) or "false")


def _type_of_time(table: Table) -> str:
    return next(str(each.type) for each in table.stored_columns if each.name == table.time_column)


def _number(column: str, kind: str) -> str:
    if kind == "timestamp":
        return f"int(floor(unix_seconds({column}) / 86400D))"
    return f"unix_date({column})" if kind == "date" else f"unix_date(make_date({column}, 1, 1))"
