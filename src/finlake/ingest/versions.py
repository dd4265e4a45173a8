"""What the lake knows of a file from its earlier versions."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.ingest.settling import with_identity
from finlake.schemas.copies import FILES, SIGNATURE
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.udfs.earlier import SKETCH_START

_VERSIONS = 20
"""The latest versions of a file that its reader is told of."""


def with_other_signature(rows: DataFrame, others: DataFrame, *also: str) -> DataFrame:
    """The `rows` for which none of the `others` has the same source, signature and columns `also`."""
    signature = F.struct("source", *(each.name for each in SIGNATURE), *also)  # a web server may tell no size
    return rows.join(others.select(signature.alias("other")), signature == F.col("other"), "left_anti")


def unread_files(listing: DataFrame, versions: DataFrame, suspects: DataFrame) -> DataFrame:
    """The listed files, less those that are as they were last read. The `suspects` are read in any case."""
    return with_other_signature(listing, _latest(versions).join(suspects, "source", "left_anti"))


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
    earlier = versions.join(listing, "source", "left_semi")
    newest = F.row_number().over(Window.partitionBy("source", "member").orderBy(F.desc("read_no")))
    recent = earlier.withColumn("rank", newest).where(F.col("rank") <= _VERSIONS)
    told = recent.select(
        "source", F.struct("member", "file_digest", "unpacked_bytes", "has_end", "marks").alias("each")
    )
    facts = [F.col("member"), F.col("file_digest"), F.col("given")]
    matters = F.col("given").isNotNull()
    if table is DOCUMENTS:
        facts += [F.col(name) for name in ("doc_id", "ticker", "fiscal_year", "fiscal_quarter", "call_on")]
        facts += [F.slice("sketch", 1, SKETCH_START).alias("sketch")]
        matters |= F.col("sketch").isNotNull()
    own = copies.join(listing, "source", "left_semi").where(matters).withColumn("is_own", F.lit(True))
    # A file of the same name and size may be this one, from before it was moved.
    name_and_size = F.struct(F.substring_index("source", "/", -1).alias("name"), "stored_bytes").alias("likeness")
    alike = copies.where(F.col("given").isNotNull()).select(name_and_size, *facts).distinct()
    alike = alike.join(listing.select("source", name_and_size), "likeness", "inner").withColumn("is_own", F.lit(False))
    fields = F.struct(*(name for name in alike.columns if name not in ("likeness", "source"))).alias("each")
    known = own.select("source", *facts, "is_own").select("source", fields).union(alike.select("source", fields))
    for name, rows in (("versions", told), ("known", known)):
        listing = listing.join(rows.groupBy("source").agg(F.collect_set("each").alias(name)), "source", "left")
    return listing


def new_versions(read: DataFrame, versions: DataFrame, read_no: int) -> DataFrame:
    """Rows of `FILES` for the files that were read to their end, and are not as they were last read."""
    ended = read.where(F.col("has_end").isNotNull()).withColumn("read_no", F.lit(read_no).cast("long"))
    changed = with_other_signature(ended, _latest(versions), "file_digest").select("source")
    return ended.join(changed, "source", "left_semi").select(*FILES.names)


def outdated_files(versions: DataFrame) -> DataFrame:
    """Each `file_digest` that some files once had and have no longer, with those files in `outdated_by`.

    Files that are now the same as one of them count too, since it may have been moved.
    """
    latest = _latest(versions)
    former = versions.join(latest, ["source", "file_digest"], "left_anti").select("source", "file_digest")
    changed = latest.join(former, "source", "left_semi").select("source", "file_digest")
    twins = changed.join(latest.select(F.col("source").alias("twin"), "file_digest"), "file_digest", "inner")
    heirs = former.join(twins.select("source", "twin").distinct(), "source", "inner")
    return heirs.groupBy("file_digest").agg(F.collect_set("twin").alias("outdated_by"))


def as_removed(versions: DataFrame) -> DataFrame:
    """Such a file is read as if for the first time, but its old copies are still known to be old."""
    forgotten = (*SIGNATURE, *FILES.pick("has_end", "marks"))
    return versions.withColumns({each.name: F.lit(None).cast(str(each.type)) for each in forgotten})


def _latest(versions: DataFrame) -> DataFrame:
    last = F.max("read_no").over(Window.partitionBy("source", "command"))
    return versions.withColumn("is_last", F.col("read_no") == last).where("is_last")
