"""The one way in which an ingested table changes: copies come or go, and each key that they touch is settled anew."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.ingest.calls import candidates, cut_calls, hidden_calls, same_calls, worse_copies
from finlake.ingest.settling import STEPS, Holdings, copy_rows, key_of, key_rows, settled, table_rows
from finlake.ingest.versions import outdated_files
from finlake.runtime.progress import log
from finlake.schemas.copies import FILES, PLACE, copies_of
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table

_SHOWN = 5
_MANY = 1000


@dataclass(frozen=True)
class Changes:
    table: Table
    rows: DataFrame
    verdicts: Counter[str]
    steps: Counter[str]


def decide(
    session: Session,
    table: Table,
    offered: DataFrame | None = None,
    withdrawals: DataFrame | None = None,
    versions: DataFrame | None = None,
    has_calls: bool = False,
    prune: bool = False,
) -> Changes:
    """`versions` are those of the offered files, which the lake has yet to record."""
    store, known = session.store, session.read(FILES)
    known = known if versions is None else known.unionByName(versions)
    held = Holdings(table, session.read(table), session.read(copies_of(table)), known, outdated_files(known))
    touched = [] if offered is None else [offered.select(key_of(table))]
    touched += [] if withdrawals is None else [withdrawals.select("key")]
    touched += [hidden_calls(held)] if has_calls else []
    keys = reduce(DataFrame.union, touched) if store.exists(table) or store.exists(copies_of(table)) else None
    rows = store.stage(settled(held, keys, offered, withdrawals, prune=prune))
    if has_calls:
        calls = store.stage(candidates(held, rows))
        cut = store.stage(cut_calls(calls))
        same = store.stage(same_calls(calls.join(cut, "doc_id", "left_anti")))
        worse = store.stage(worse_copies(same).unionByName(cut, allowMissingColumns=True))
        if shown := worse.orderBy("source", "doc_id").take(_SHOWN):
            for row in shown if offered is not None else ():
                log.info("%s in %s is left out, as the same call as %s", row.doc_id, row.source, row.copy_of)
            hidden = worse.select(key_of(table), "cut_from")
            keys = keys and keys.union(hidden.select("key"))
            rows = store.stage(settled(held, keys, offered, withdrawals, hidden, prune))
    verdicts, steps = Counter[str](), Counter[str]()
    for row in rows.groupBy("verdict", *STEPS).count().collect():
        verdicts.update({row.verdict: row["count"]} if row.verdict else {})
        steps.update({name: row["count"] for name in STEPS if row[name]})
    return Changes(table, rows, verdicts, steps)


def commit(session: Session, changes: Changes) -> None:
    """In this order, a kill loses nothing, and the same command finishes the work."""
    store, table, rows, steps = session.store, changes.table, changes.rows, changes.steps
    copies = copies_of(table)
    saved = copy_rows(rows.where("to_copies"), table)
    if steps["replaces_copy"]:
        store.replace(copies, saved, key_rows(rows.where("replaces_copy"), table, *PLACE))
    elif steps["to_copies"]:
        store.append(copies, saved)
    new = table_rows(rows.where("to_table"), table)
    if table is DOCUMENTS and steps["to_table"] >= _MANY:
        # A job's batch is a range of ids, and would otherwise read every document.
        new = new.repartitionByRange("doc_id").sortWithinPartitions("doc_id")
    if steps["from_table"]:
        store.replace(table, new, key_rows(rows.where("from_table"), table))
    elif steps["to_table"]:
        store.append(table, new)
    if steps["from_copies"]:
        store.replace(
            copies, store.empty(session.spark, copies), key_rows(rows.where(F.col("from_copies")), table, *PLACE)
        )
