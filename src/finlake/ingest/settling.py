"""Bringing all copies of a key together, for `udfs.copies` to decide on. A row travels there as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import partial, reduce

from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map_groups, spark_schema
from finlake.schemas.copies import COPY_DETAILS, PLACE, copies_of
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Column, Table
from finlake.udfs.copies.copy import Copy
from finlake.udfs.copies.rules import CUT_OFF, RULES, Rule
from finlake.udfs.copies.settling import settle

REMOVED, RENAMED = "removed", "renamed"
"""Why a copy is `withdrawn`."""
STEPS = ("to_copies", "replaces_copy", "from_table", "to_table", "from_copies")
"""What is to be done with a settled row."""

_JSON = {"timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX", "mode": "FAILFAST"}
_DOCUMENT_ONLY = ("text", "source_stamp")
_SETTLED = [
    *COPY_DETAILS,
    *(Column(name, "string", "") for name in ("key", "content", *_DOCUMENT_ONLY, "verdict", "reason")),
    *(Column(name, "boolean", "") for name in ("lacks_text", "is_best", *STEPS)),
]
_OF_A_COPY = [each.name for each in fields(Copy)]


@dataclass(frozen=True)
class Holdings:
    """What the lake has for one table."""

    table: Table
    rows: DataFrame
    copies: DataFrame
    versions: DataFrame
    """Of the files, with those that are being ingested."""
    outdated: DataFrame
    """A `file_digest`, and the files that it is `outdated_by`."""


def key_of(table: Table) -> SparkColumn:
    return F.to_json(F.struct(*table.key), _JSON).alias("key")


def same_place(*also: str) -> list[SparkColumn]:
    """Joins frames that are named `one` and `other`."""
    return [F.col(f"one.{name}").eqNullSafe(F.col(f"other.{name}")) for name in (*PLACE, *also)]


def with_identity(rows: DataFrame, table: Table) -> DataFrame:
    identity = F.col("digest") if table is DOCUMENTS else F.xxhash64(_content(table))
    return rows.withColumns({"key": key_of(table), "identity": identity})


def settled(
    held: Holdings,
    keys: DataFrame | None,
    offered: DataFrame | None,
    withdrawals: DataFrame | None,
    hidden: DataFrame | None = None,
    prune: bool = False,
) -> DataFrame:
    """What is to be done for these keys: rows with a `verdict`, one of `STEPS`, or both.

    `keys` is None if the lake has no row yet. A withdrawal has a `key`, a place and why it is `withdrawn`. A
    `hidden` key may name the file that its own was `cut_from`.
    """
    table, parts = held.table, []
    if keys is not None:
        for role, rows in (("shown", held.rows), ("stored", held.copies)):
            parts.append(_in_transit(rows, table, role).join(keys, "key", "left_semi"))
    if offered is not None:
        parts.append(_in_transit(offered, table, "offered"))
    rows = reduce(DataFrame.union, parts)
    if keys is not None:
        rows = rows.join(held.outdated, "file_digest", "left")
    if withdrawals is not None:
        rows = (
            rows.alias("one").join(withdrawals.alias("other"), same_place("key"), "left").select("one.*", "withdrawn")
        )
    if hidden is not None:
        rows = rows.join(hidden.select("key", "cut_from", F.lit(True).alias("is_hidden")), "key", "left")
    return flat_map_groups(rows, "key", partial(_settle, RULES.get(table.name, Rule()), prune), _SETTLED)


def table_rows(rows: DataFrame, table: Table) -> DataFrame:
    """Settled rows with the table's own columns, and those of their copy."""
    content = F.from_json("content", spark_schema(_content_columns(table)), _JSON).alias("row")
    rest = [*(each.name for each in COPY_DETAILS), "lacks_text", *(_DOCUMENT_ONLY if table is DOCUMENTS else ())]
    return rows.select(content, *rest).select("row.*", *rest)


def copy_rows(rows: DataFrame, table: Table) -> DataFrame:
    copies = table_rows(rows, table)
    if table is DOCUMENTS:
        copies = without_text(copies, F.col("lacks_text"))
    return copies.select(*copies_of(table).names)


def without_text(documents: DataFrame, condition: SparkColumn) -> DataFrame:
    """And without the offsets into it, which are nearly as large."""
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


def _in_transit(rows: DataFrame, table: Table, role: str) -> DataFrame:
    def column(name: str, kind: str = "string") -> SparkColumn:
        is_own = name in rows.columns and (table is DOCUMENTS or name not in table.names or name == "source")
        return (F.col(name) if is_own else F.lit(None).cast(kind)).alias(name)

    return rows.select(
        key_of(table),
        F.lit(role).alias("role"),
        _content(table).alias("content"),
        *(column(each.name, str(each.type)) for each in COPY_DETAILS),
        *map(column, ("digest", *_DOCUMENT_ONLY)),
        column("place").alias("line"),
        column("has_lost_end", "boolean"),
    )


def _settle(rule: Rule, prune: bool, rows: list[Row]) -> Iterator[Row]:
    by_role: dict[str, list[Copy]] = {"shown": [], "stored": [], "offered": []}
    for row in rows:
        by_role[row["role"]].append(Copy(**{name: row[name] for name in _OF_A_COPY if name in row}))
    shown, stored, offered = by_role.values()
    result = settle(rule, shown, stored, offered, bool(rows[0].get("is_hidden")), prune)
    outcomes: dict[Copy, Row] = {}

    def outcome(copy: Copy) -> Row:
        return outcomes.setdefault(copy, {})

    if result.best:
        outcome(result.best).update(is_best=True, to_table=result.is_row_new)
    if result.is_row_gone:
        outcome(result.best or shown[0])["from_table"] = True
    for copy, lacks_text, replaces in result.saved:
        outcome(copy).update(to_copies=True, lacks_text=lacks_text, replaces_copy=replaces)
    for copy in result.dropped:
        outcome(copy)["from_copies"] = True
    further = []
    for name, copy, reason in result.verdicts:
        if name == "duplicate" and (whole := rows[0].get("cut_from")):
            name, reason = "rejected", CUT_OFF.format(whole)
        verdict = {"verdict": name, "reason": f"{copy.line}: {reason}" if name == "rejected" and copy.line else reason}
        if "verdict" in outcome(copy):
            further.append((copy, verdict))
        else:
            outcome(copy).update(verdict)
    for copy, told in (*outcomes.items(), *further):
        has_text = told.get("to_table") or (told.get("to_copies") and not told["lacks_text"])
        yield vars(copy) | told | {"key": rows[0]["key"], "text": copy.text if has_text else None}
