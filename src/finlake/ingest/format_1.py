"""What a lake of format 1 lacks: the hidden tables of `schemas.copies`, and a mark on the offices that it derived."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.ingest.settling import without_text
from finlake.jobs.common.arrow import Row, flat_map, spark_schema
from finlake.jobs.common.offices import office_in_2025
from finlake.schemas.columns import SOURCE
from finlake.schemas.copies import FILES, MODIFIED, copies_of
from finlake.schemas.market import COMPANIES
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.udfs import files
from finlake.udfs.edgar.offices import FIRST_STATED

_PARTS = ("stored_bytes", "change_tag", "command", "reader_version", "reader_options", "document_count")
_PATTERN = r"^([^:]*):(.*):([a-z]+)([\d.]+)-?([^:]*)#(\d+)$"
"""Format 1 kept those parts only in `documents.source_stamp`, as in `300:1700000000.5:calls1-66f9819a#1`."""
_NO_OPTIONS = "deb18e85"
"""The hash of the options when none were given."""


def first_copies(table: Table, rows: DataFrame, written_at: datetime) -> DataFrame:
    """Gives each row's file a copy of it. A file whose time is unknown gets `written_at`, the table's last change."""
    if table is DOCUMENTS:
        time = F.col("change_tag").try_cast("double")
        further = {"modified": F.coalesce(time, F.lit(written_at.timestamp())), "given": _given()}
        copies = without_text(_with_parts(rows).withColumns(further), F.lit(True))
    else:
        sources = rows.select("source").distinct()
        times = flat_map(sources, partial(_with_modified, written_at.timestamp()), [SOURCE, MODIFIED])
        # A company's row may merge files that are gone. A made-up member keeps its file from overwriting that copy.
        member = F.lit("(format 1)" if table is COMPANIES else None)
        copies = rows.join(times, "source", "inner").withColumns({"command": F.lit(table.name), "member": member})
    return copies.to(spark_schema(copies_of(table).columns))


def first_versions(documents: DataFrame) -> DataFrame:
    """Rows of `FILES` for the files whose documents are all in the table, so that these are not read again.

    A file is read again if only its header can say whether its office was stated or derived.
    """
    certain = documents.where(~(_has_office_of_sic() & _could_state_office()))
    counted = _with_parts(certain.groupBy("source", "source_stamp").count())
    whole = counted.where(F.col("document_count") == F.col("count").cast("string"))
    return whole.withColumn("read_no", F.lit(0)).to(spark_schema(FILES.columns))


def has_derived_office() -> Column:
    """Format 1 gave a document that stated no office the one that has its SIC code in 2025."""
    return _has_office_of_sic() & ~_could_state_office()


def _has_office_of_sic() -> Column:
    return F.coalesce(F.col("office") == office_in_2025(F.col("sic")), F.lit(False))


def _could_state_office() -> Column:
    return F.coalesce(~F.col("parser").startswith("texts") & (F.col("filed_on") >= FIRST_STATED), F.lit(False))


def _with_parts(documents: DataFrame) -> DataFrame:
    """Adds a column for each part of `source_stamp`, and takes the count of documents off its end."""
    parts = {name: F.regexp_extract("source_stamp", _PATTERN, number) for number, name in enumerate(_PARTS, 1)}
    parts["stored_bytes"] = parts["stored_bytes"].try_cast("long")
    return documents.withColumns(parts).withColumn("source_stamp", F.substring_index("source_stamp", "#", 1))


def _given() -> Column:
    """Format 1 did not record which details the user supplied, so all count as supplied if any option was used."""
    is_timed_pdf = F.col("parser").startswith("pdfs") & (F.col("available_basis") == "timestamp")
    zone = F.when(is_timed_pdf, "America/New_York").otherwise(F.col("call_zone"))
    start = F.from_utc_timestamp(F.when(is_timed_pdf, F.col("available_at")).otherwise(F.col("call_at")), zone)
    day = F.coalesce(F.to_date(start), F.when(F.col("kind") == "call", F.col("call_on")).otherwise(F.col("filed_on")))
    details = F.struct(
        *("ticker", "company", "cik", "fiscal_year", "fiscal_quarter"),
        day.alias("day"),
        F.date_format(start, "HH:mm:ss").alias("clock"),
        zone.alias("zone"),
    )
    had_options = F.col("reader_options").rlike("^[0-9a-f]{8}$") & (F.col("reader_options") != _NO_OPTIONS)
    return F.when(had_options & ~F.col("parser").startswith("filings"), F.to_json(F.struct(details.alias("row"))))


def _with_modified(latest: float, row: Row) -> Iterator[Row]:
    modified = latest
    with suppress(Exception):  # the file may be gone, or its storage out of reach
        modified = min([latest, *(each.modified for each in files.find(row["source"]))])
    yield row | {"modified": modified}
