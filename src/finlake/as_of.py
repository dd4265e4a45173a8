"""Joining a panel of companies and dates to the features that were public on each date."""

from datetime import time, timedelta
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.errors import UsageError

_IDENTIFIERS = ("cik", "ticker", "security_id")
_ISO_DATE = r"^(\d{4})-?(\d\d)-?(\d\d)$"


def join_as_of(
    panel: DataFrame | pd.DataFrame,
    features: DataFrame,
    *,
    max_age: timedelta | int | None = 365,
    on: str | None = None,
    when: str = "date",
    time_of_day: time = time(9, 30),
) -> DataFrame:
    """Return each row of the panel once, with its company's latest row of `features` that was available by then.

    `max_age`, in days or as a timedelta, is how old that row of `features` may be. An older one gives NULLs.
    `on` is the column to join on, by default the first of `cik`, `ticker` and `security_id` that the panel has.
    `when` is the panel's column of dates or of timestamps. A date means `time_of_day` in New York (the market open).
    A column of `features` that has the same name as one of the panel's gets the prefix `document_`.
    """
    names = {str(name).lower(): str(name) for name in panel.columns}
    on = on.lower() if on else next(filter(names.__contains__, _IDENTIFIERS), " or ".join(_IDENTIFIERS))
    for table, needed, present in (
        ("the panel", (on, when.lower()), list(names)),
        ("features", (on, "doc_id", "available_at"), features.columns),
    ):
        if missing := [name for name in needed if name not in present]:
            raise UsageError(f"{table} has no column {missing[0]}; it has {', '.join(present)[:300]}")
    age = max_age if max_age is None or isinstance(max_age, timedelta) else timedelta(days=max_age)
    if age is not None and age < timedelta():
        raise UsageError("max_age must not be negative")
    rows = panel if isinstance(panel, DataFrame) else _from_pandas(panel, names[when.lower()], features)
    company, moment = _company(_column(names[on]), on), _moment(rows, names[when.lower()], time_of_day)
    panel_side = rows.select(company.alias("company"), moment.alias("moment"), F.struct("*").alias("row"))
    document = F.struct("available_at", "doc_id").alias("document")
    feature_side = features.select(
        _company(F.col(on), on).alias("company"), F.col("available_at").alias("moment"), document
    )
    # Sorting both sides together avoids joining each date with all of its company's documents.
    by_time = Window.partitionBy("company").orderBy("moment", F.asc_nulls_last("document"))
    latest = F.last("document", ignorenulls=True).over(by_time.rowsBetween(Window.unboundedPreceding, 0))
    merged = panel_side.unionByName(feature_side.dropna(), allowMissingColumns=True).withColumn("latest", latest)
    age_micros = F.unix_micros("moment") - F.unix_micros("latest.available_at")
    is_fresh = F.lit(True) if age is None else age_micros <= age // timedelta(microseconds=1)
    matched = merged.where(F.col("row").isNotNull()).select("row", F.when(is_fresh, F.col("latest.doc_id")).alias("id"))
    kept = [name for name in features.columns if name != on]
    renamed = F.struct(*(_column(name).alias(f"document_{name}" if name.lower() in names else name) for name in kept))
    found = features.select(F.col("doc_id").alias("id"), renamed.alias("found"))
    return matched.join(found, "id", "left").select("row.*", "found.*")


def _column(name: str) -> Column:
    return F.col(f"`{name.replace('`', '``')}`")


def _company(column: Column, name: str) -> Column:
    """Normalise an identifier. CIKs arrive zero-padded or as floats, and tickers as BRK.B, brk-b or BRK/B."""
    text = F.nullif(F.trim(column.cast("string")), F.lit(""))
    if name != "cik":
        return F.translate(F.upper(text), "-/ ", "...") if name == "ticker" else text
    refusal = F.raise_error(F.concat(F.lit("this is no CIK: "), text))
    return F.when(text.isNotNull(), F.coalesce(text.try_cast("double").try_cast("long"), refusal))


def _moment(rows: DataFrame, name: str, time_of_day: time) -> Column:
    column, kind = _column(name), rows.schema[name].dataType.typeName()
    if kind == "timestamp":
        return column
    if kind not in ("date", "string", "integer", "long", "timestamp_ntz"):
        raise UsageError(f"the panel's {name} is of the type {kind}, and must hold dates or timestamps")
    text = F.regexp_replace(F.trim(column.cast("string")), " 00:00:00$", "")
    day = F.when(text.rlike(_ISO_DATE), F.regexp_replace(text, _ISO_DATE, "$1-$2-$3").try_cast("date"))
    advice = f"the panel's {name} must hold dates such as 2024-01-31, or timestamps with a zone, and has "
    day = F.when(text != "", F.coalesce(day, F.raise_error(F.concat(F.lit(advice), text))))
    hour, minute, second = (F.lit(each) for each in (time_of_day.hour, time_of_day.minute, time_of_day.second))
    zone = F.lit(str(time_of_day.tzinfo or "America/New_York"))
    return F.make_timestamp(F.year(day), F.month(day), F.day(day), hour, minute, second, zone)


def _from_pandas(panel: Any, name: str, like: DataFrame) -> DataFrame:
    """Convert a panel to Spark. pandas stores dates as naive midnights, which Spark would read as timestamps."""
    rows = pa.Table.from_pandas(panel, preserve_index=False)
    kind = rows[name].type
    if pa.types.is_timestamp(kind) and kind.tz is None:
        if not (days := rows[name].cast(pa.date32())).cast(kind).equals(rows[name]):
            raise UsageError(f"the panel's {name} has times of day without a zone; give it one with tz_localize")
        rows = rows.set_column(rows.column_names.index(name), name, days)
    return like.sparkSession.createDataFrame(rows)
