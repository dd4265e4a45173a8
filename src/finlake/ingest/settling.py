"""Grouping all copies (files' versions) of a row by key, so that `udfs.copies` can settle which the table shows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import partial, reduce

from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.ingest.versions import outdated_files
from finlake.jobs.common.arrow import Row, flat_map_groups, spark_schema
from finlake.schemas.copies import COPY_DETAILS, PLACE, copies_of
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Column, Table
from finlake.udfs.copies.copy import Copy
from finlake.udfs.copies.rules import CUT_OFF, RULES, Rule
from finlake.udfs.copies.settling import settle

REMOVED, RENAMED = "removed", "renamed"
"""The values of `withdrawn`, which says why a stored copy is to be deleted."""
STEPS = ("save_copy", "replace_copy", "delete_row", "insert_row", "delete_copy")
"""The boolean columns of `settled` that say which writes a copy needs, in the order of those writes."""

_JSON = {"timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX", "mode": "FAILFAST"}
_DOCUMENT_ONLY = ("text", "source_stamp")
_SETTLED = [
    *COPY_DETAILS,
    *(Column(name, "string", "") for name in ("key", "content", *_DOCUMENT_ONLY, "verdict", "reason")),
    *(Column(name, "boolean", "") for name in ("lacks_text", "is_best", *STEPS)),
]
_COPY_FIELDS = [each.name for each in fields(Copy)]


@dataclass(frozen=True)
class Stored:
    """What the lake stores for one table. The `versions` are rows of `FILES`, including those about to be added."""

    table: Table
    rows: DataFrame
    copies: DataFrame
    versions: DataFrame


def key_of(table: Table) -> SparkColumn:
    return F.to_json(F.struct(*table.key), _JSON).alias("key")


def same_place(*also: str) -> list[SparkColumn]:
    """A join condition for frames aliased `one` and `other`: the same file, zip member and command, and `also`."""
    return [F.col(f"one.{name}").eqNullSafe(F.col(f"other.{name}")) for name in (*PLACE, *also)]


def unsettled_sources(table: Table, rows: DataFrame, copies: DataFrame) -> DataFrame:
    """The files that hold a key whose row in the table equals none of its copies, as after a kill or a RESTORE."""
    identity = F.col("digest") if table is DOCUMENTS else F.xxhash64(_content(table))
    if table is DOCUMENTS:  # a call whose copy has its own text may have been left out as a duplicate
        copies = copies.where(F.col("sketch").isNull() | F.col("text").isNull())
    shown = rows.select(key_of(table), identity.alias("shown"))
    both = copies.select(key_of(table), identity.alias("identity"), "source").join(shown, "key", "left")
    is_settled = F.bool_or(F.col("identity").eqNullSafe(F.col("shown"))).over(Window.partitionBy("key"))
    return both.withColumn("is_settled", is_settled).where("NOT is_settled").select("source")


def settled(
    lake: Stored,
    keys: DataFrame | None,
    offered: DataFrame | None,
    withdrawals: DataFrame | None,
    hidden: DataFrame | None = None,
    prune: bool = False,
) -> DataFrame:
    """The copies of these keys that need one of the `STEPS`, or have a `verdict` to report to the user, or both.

    `keys` is None if the lake has none of them. `withdrawals` name stored copies to delete. `hidden` has the keys of
    duplicate calls, which get no row; if such a call's file is a prefix of another file, `cut_from` names that file.
    """
    table, parts = lake.table, []
    if keys is not None:
        for role, rows in (("shown", lake.rows), ("stored", lake.copies)):
            parts.append(_as_copies(rows, table, role).join(keys, "key", "left_semi"))
    if offered is not None:
        parts.append(_as_copies(offered, table, "offered"))
    rows = reduce(DataFrame.union, parts)
    if keys is not None:
        rows = rows.join(outdated_files(lake.versions), "file_digest", "left")
    if withdrawals is not None:
        rows = with_withdrawn(rows, withdrawals)
    if hidden is not None:
        rows = rows.join(hidden.select("key", "cut_from", F.lit(True).alias("is_hidden")), "key", "left")
    return flat_map_groups(rows, "key", partial(_settle, RULES.get(table.name, Rule()), prune), _SETTLED)


def with_withdrawn(copies: DataFrame, withdrawals: DataFrame) -> DataFrame:
    return copies.alias("one").join(withdrawals.alias("other"), same_place("key"), "left").select("one.*", "withdrawn")


def table_rows(rows: DataFrame, table: Table) -> DataFrame:
    """Turns the JSON in results of `settled` back into the table's columns, and keeps the details of each copy."""
    content = F.from_json("content", spark_schema(_content_columns(table)), _JSON).alias("row")
    rest = [*(each.name for each in COPY_DETAILS), "lacks_text", *(_DOCUMENT_ONLY if table is DOCUMENTS else ())]
    return rows.select(content, *rest).select("row.*", *rest)


def copy_rows(rows: DataFrame, table: Table) -> DataFrame:
    copies = table_rows(rows, table)
    if table is DOCUMENTS:
        copies = without_text(copies, F.col("lacks_text"))
    return copies.select(*copies_of(table).names)


def without_text(documents: DataFrame, condition: SparkColumn) -> DataFrame:
    """Where `condition` holds, clears the text and also the offsets into it, which take nearly as much space."""
    offsets = [each.name for each in DOCUMENTS.columns if "start_offset" in str(each.type)]
    return documents.withColumns({name: F.when(~condition, F.col(name)) for name in ("text", *offsets)})


def key_rows(rows: DataFrame, table: Table, *also: str) -> DataFrame:
    key = F.from_json("key", spark_schema(table.pick(*table.key)), _JSON)
    return rows.select(key.alias("key"), *also).select("key.*", *also)


def _content_columns(table: Table) -> list[Column]:
    apart = ("source", "member", *_DOCUMENT_ONLY) if table is DOCUMENTS else ("source",)
    return [each for each in table.columns if each.name not in apart]


def _content(table: Table) -> SparkColumn:
    return F.to_json(F.struct(*(each.name for each in _content_columns(table))), _JSON)


def _as_copies(rows: DataFrame, table: Table, role: str) -> DataFrame:
    """Gives the rows of any table the fields of `Copy`. A table's own column of the same name stays in `content`."""

    def column(name: str, kind: str = "string") -> SparkColumn:
        is_own = name in rows.columns and (table is DOCUMENTS or name not in table.names or name == "source")
        return (F.col(name) if is_own else F.lit(None).cast(kind)).alias(name)

    return rows.select(
        key_of(table),
        F.lit(role).alias("role"),
        _content(table).alias("content"),
        *(column(each.name, str(each.type)) for each in COPY_DETAILS),
        *map(column, ("digest", "position", *_DOCUMENT_ONLY)),
        column("has_lost_end", "boolean"),
    )


def _settle(rule: Rule, prune: bool, rows: list[Row]) -> Iterator[Row]:
    by_role: dict[str, list[Copy]] = {"shown": [], "stored": [], "offered": []}
    for row in rows:
        by_role[row["role"]].append(Copy(**{name: row[name] for name in _COPY_FIELDS if name in row}))
    shown, stored, offered = by_role.values()
    result = settle(rule, shown, stored, offered, bool(rows[0].get("is_hidden")), prune)
    outcomes: defaultdict[Copy, Row] = defaultdict(dict)
    if result.best:
        outcomes[result.best].update(is_best=True, insert_row=result.inserts_best)
    if result.deletes_shown:
        outcomes[result.best or shown[0]]["delete_row"] = True
    for copy, lacks_text, replaces in result.saved:
        outcomes[copy].update(save_copy=True, lacks_text=lacks_text, replace_copy=replaces)
    for copy in result.dropped:
        outcomes[copy]["delete_copy"] = True
    further = []  # a copy's second verdict needs a row of its own
    for name, copy, reason in result.verdicts:
        if name == "duplicate" and (whole := rows[0].get("cut_from")):
            name, reason = "rejected", CUT_OFF.format(whole)
        reason = f"{copy.position}: {reason}" if name == "rejected" and copy.position else reason
        verdict = {"verdict": name, "reason": reason}
        if "verdict" in outcomes[copy]:
            further.append((copy, verdict))
        else:
            outcomes[copy].update(verdict)
    for copy, outcome in (*outcomes.items(), *further):
        has_text = outcome.get("insert_row") or (outcome.get("save_copy") and not outcome["lacks_text"])
        yield vars(copy) | outcome | {"key": rows[0]["key"], "text": copy.text if has_text else None}
