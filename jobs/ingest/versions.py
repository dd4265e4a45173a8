"""What the lake knows of a file from its earlier versions."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.ingest.settling import with_identity
from finlake.schemas.copies import FILES
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.udfs.earlier import SKETCH_START

_VERSIONS = 20
"""The latest versions of a file that its reader is told of."""


def unread_files(listing: DataFrame, versions: DataFrame, suspects: DataFrame) -> DataFrame:
    """The listed files, less those that are as they were last read. The `suspects` are read in any case."""
    known = _latest(versions).select("source", "stamp").join(suspects, "source", "left_anti")
    return listing.join(known, ["source", "stamp"], "left_anti")


def unsettled_sources(table: Table, rows: DataFrame, copies: DataFrame) -> DataFrame:
    """The files that hold a key whose row is none of its copies, as after a kill or Delta's RESTORE."""
    copies = with_identity(copies, table)
    if table is DOCUMENTS:  # a call is left out for a better one's sake
        copies = copies.where(F.col("sketch").isNull() | F.col("text").isNull())
    shown = with_identity(rows, table).select("key", F.col("identity").alias("shown"))
    both = copies.select("key", "identity", "source").join(shown, "key", "left")
    is_settled = F.bool_or(F.col("identity").eqNullSafe(F.col("shown"))).over(Window.partitionBy("key"))
    return both.withColumn("is_settled", is_settled).where("NOT is_settled").select("source")


def with_past(listing: DataFrame, table: Table, versions: DataFrame, copies: DataFrame) -> DataFrame:
    """Adds each file's earlier `versions`, and what its reader must have `known` of its earlier copies."""
    own = versions.join(listing, "source", "left_semi")
    newest = F.row_number().over(Window.partitionBy("source", "member").orderBy(F.desc("read_no")))
    recent = own.withColumn("rank", newest).where(F.col("rank") <= _VERSIONS)
    told = recent.select("source", F.struct("member", "file_digest", "file_size", "has_end").alias("each"))
    facts = [F.col("member"), F.col("file_digest"), F.col("given")]
    matters = F.col("given").isNotNull()
    if table is DOCUMENTS:
        facts += [F.col(name) for name in ("doc_id", "ticker", "fiscal_year", "fiscal_quarter", "call_on")]
        facts += [F.slice("sketch", 1, SKETCH_START).alias("sketch")]
        matters |= F.col("sketch").isNotNull()
    known = copies.join(listing, "source", "left_semi").where(matters).select("source", F.struct(*facts).alias("each"))
    for name, rows in (("versions", told), ("known", known)):
        listing = listing.join(rows.groupBy("source").agg(F.collect_set("each").alias(name)), "source", "left")
    return listing


def new_versions(read: DataFrame, versions: DataFrame, read_no: int) -> DataFrame:
    """Rows of `FILES` for the files that were read to their end, and are not as they were last read."""
    ended = read.where(F.col("has_end").isNotNull()).withColumn("read_no", F.lit(read_no).cast("long"))
    changed = ended.join(_latest(versions), ["source", "stamp", "file_digest"], "left_anti").select("source")
    return ended.join(changed, "source", "left_semi").select(*FILES.names)


def outdated_files(versions: DataFrame) -> DataFrame:
    """Each `file_digest` that some files once had and have no longer, with those files in `outdated_by`."""
    former = versions.join(_latest(versions), ["source", "file_digest"], "left_anti")
    return former.groupBy("file_digest").agg(F.collect_set("source").alias("outdated_by"))


def _latest(versions: DataFrame) -> DataFrame:
    last = F.max("read_no").over(Window.partitionBy("source", "command"))
    return versions.withColumn("is_last", F.col("read_no") == last).where("is_last")
