"""Reading users' prices, companies, fundamentals and labels in the executors, and what they change in the lake."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath

from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.errors import DOCUMENT_FAULTS, reason_for
from finlake.jobs.arrow import Row, flat_map
from finlake.schemas.boundaries import BOUNDARY_LABELS
from finlake.schemas.columns import MEMBER, REJECT_REASON
from finlake.schemas.market import COMPANIES, FUNDAMENTALS, PRICES
from finlake.schemas.numerals import NUMERAL_LABELS
from finlake.schemas.risks import RISK_LABELS
from finlake.schemas.table import Column, Table
from finlake.schemas.terms import GLOSSARY, TERM_LABELS
from finlake.schemas.topics import TOPIC_LABELS
from finlake.udfs import files
from finlake.udfs.document import Rejected
from finlake.udfs.market import companies, fundamentals, prices
from finlake.udfs.market.table import Options, Record
from finlake.udfs.tabular import boundary_labels, glossaries, labels, numeral_labels, term_labels, topic_labels

Read = Callable[[bytes, PurePosixPath, Options], Iterator[Record | Rejected]]

READERS: dict[Table, Read] = {
    PRICES: prices.read_prices,
    COMPANIES: companies.read_companies,
    FUNDAMENTALS: fundamentals.read_fundamentals,
    RISK_LABELS: labels.read_risk_labels,
    NUMERAL_LABELS: numeral_labels.read_numeral_labels,
    TERM_LABELS: term_labels.read_term_labels,
    GLOSSARY: glossaries.read_glossary,
    TOPIC_LABELS: topic_labels.read_topic_labels,
    BOUNDARY_LABELS: boundary_labels.read_boundary_labels,
}
_FURTHER = [MEMBER, Column("place", "string", ""), Column("is_refused", "boolean", ""), REJECT_REASON]
_FILE = ["source", "member"]


def read_tables(listing: DataFrame, table: Table, options: Options) -> DataFrame:
    """Rows of the table, and rows with a `reject_reason`. One that `is_refused` takes back all of its file."""
    return flat_map(listing, partial(_rows_of, READERS[table], options), [*table.columns, *_FURTHER])


def _rows_of(read: Read, options: Options, listed: Row) -> Iterator[Row]:
    place = {"source": listed["source"], "member": None}
    try:
        for file in files.unpack(listed["source"]):
            yield from _rows_of_file(read, options, file)
    except DOCUMENT_FAULTS as error:
        yield place | {"is_refused": True, REJECT_REASON.name: reason_for(error)}


def _rows_of_file(read: Read, options: Options, file: files.File) -> Iterator[Row]:
    place = {"source": file.source, "member": file.member}
    try:
        for result in read(file.read(), file.path, options):
            yield place | ({REJECT_REASON.name: result.reason} if isinstance(result, Rejected) else result)
    except DOCUMENT_FAULTS as error:
        yield place | {"is_refused": True, REJECT_REASON.name: reason_for(error)}


def verdicts(read: DataFrame, stored: DataFrame, table: Table, append: bool) -> DataFrame:
    """A row for each key read and each fault, with its `verdict`.

    Verdicts are `added`, `replaced`, `moved` (replaces a row of another file), `unchanged` and `rejected`.
    """
    refusals = read.where("is_refused").select(F.col("source").alias("refused"), F.col("member").alias("in_member"))
    is_taken_back = (F.col("source") == F.col("refused")) & F.col("member").eqNullSafe(F.col("in_member"))
    rows = read.join(F.broadcast(refusals), is_taken_back & F.col("is_refused").isNull(), "left_anti")
    key = F.struct(*table.key).alias("key")
    content = F.struct(*(name for name in table.names if name not in (*table.key, "source"))).alias("content")
    offered = _settled(rows.where(F.col("reject_reason").isNull()).select("*", key, content), table)
    offered = offered.join(stored.select(key, F.struct(content, "source").alias("old")), "key", "left")
    if table is COMPANIES:
        offered = _combined(offered, table).withColumn("content", content)
    verdict = (
        F.when(F.col("reject_reason").isNotNull(), "rejected")
        .when(F.col("old").isNull(), "added")
        .when(F.col("old.content").eqNullSafe(F.col("content")), "unchanged")
        .when(F.col("old.source") != F.col("source"), "moved")
        .otherwise("replaced")
    )
    if table is FUNDAMENTALS:  # another file's later or undated figure may be a restatement
        is_later = (F.col("old.content.available_basis") != "assumed_lag") & (_report("old.content.") < _report(""))
        is_other_file = F.lit(append) | (F.col("old.source") != F.col("source"))
        verdict = F.when(is_later & is_other_file, "unchanged").otherwise(verdict)
    failed = rows.where(F.col("reject_reason").isNotNull()).withColumn("verdict", F.lit("rejected"))
    judged = offered.withColumn("verdict", verdict).select(*failed.columns)
    return judged.unionByName(failed)


def vanished(judged: DataFrame, stored: DataFrame, table: Table) -> DataFrame:
    """The stored rows that their file no longer holds. A file with a fault removes nothing."""
    sound = (
        judged.groupBy("source")
        .agg(F.bool_or(F.col("verdict") == "rejected").alias("is_faulty"))
        .where("NOT is_faulty")
    )
    key = F.struct(*table.key).alias("key")
    own = stored.join(F.broadcast(sound), "source", "left_semi").select(key)
    return own.join(judged.select(key), "key", "left_anti").select("key.*")


def _report(prefix: str) -> SparkColumn:
    """Sorts the reports of one figure, the first first. One with no day of publication comes last."""
    is_undated = F.col(f"{prefix}available_basis") == "assumed_lag"
    return F.struct(is_undated.alias("is_undated"), F.col(f"{prefix}available_at").alias("at"))


def _settled(rows: DataFrame, table: Table) -> DataFrame:
    """One row a key. Rows that disagree are all rejected, since nothing tells which is right."""
    same_key = Window.partitionBy("key", *(_FILE if table is COMPANIES else []))
    if table is FUNDAMENTALS:
        rows = rows.withColumn("is_first", F.min(_report("")).over(same_key) == _report("")).where("is_first")
    claim = F.struct("content", "source", "place")
    marked = rows.withColumns(
        {
            "least": F.min(claim).over(same_key),
            "most": F.max(claim).over(same_key),
            "rank": F.row_number().over(same_key.orderBy(*_FILE)),
        }
    )
    rival = F.when(F.col("least.content").eqNullSafe(F.col("content")), F.col("most")).otherwise(F.col("least"))
    reason = F.format_string(
        "%s: %s%s has other values for %s; keep one of them",
        "place",
        rival["place"],
        F.when(rival["source"] != F.col("source"), F.concat(F.lit(" of "), rival["source"])).otherwise(""),
        F.concat_ws(" ", *(F.col(name).cast("string") for name in table.key)),
    )
    is_disputed = ~F.col("least.content").eqNullSafe(F.col("most.content"))
    return marked.where(is_disputed | (F.col("rank") == 1)).withColumn("reject_reason", F.when(is_disputed, reason))


def _combined(links: DataFrame, table: Table) -> DataFrame:
    """One list of companies has the sector, and another the exchange. The last file's value counts."""
    is_good = F.col("reject_reason").isNull()
    last_first = Window.partitionBy("key", is_good).orderBy(*map(F.desc, _FILE))
    whole = last_first.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    described = {
        name: F.coalesce(F.first(name, ignorenulls=True).over(whole), F.col(f"old.content.{name}"))
        for name in table.names
        if name not in (*table.key, "source", "valid_to")
    }
    marked = links.withColumns(described | {"rank": F.row_number().over(last_first)})
    return marked.where(~is_good | (F.col("rank") == 1))


def shared_tickers(companies: DataFrame) -> DataFrame:
    """The tickers that lead to two companies on one day, so that a join through them would count twice."""
    links = companies.select(
        "ticker",
        "cik",
        F.coalesce("valid_from", F.lit("0001-01-01").cast("date")).alias("first"),
        F.coalesce("valid_to", F.lit("9999-12-31").cast("date")).alias("last"),
    )
    overlap = F.expr("a.cik < b.cik AND a.first <= b.last AND b.first <= a.last")
    return links.alias("a").join(links.alias("b"), "ticker", "inner").where(overlap).select("ticker").distinct()
