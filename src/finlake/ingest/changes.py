"""The only way an ingested table changes: files' copies of rows come or go, and the best copies are chosen anew."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame

from finlake.engines.session import Session
from finlake.ingest.calls import candidates, cut_calls, hidden_calls, same_calls, worse_transcripts
from finlake.ingest.rejects import LOGGED_EXAMPLES
from finlake.ingest.settling import STEPS, Stored, copy_rows, key_of, key_rows, settled, table_rows
from finlake.runtime.progress import log
from finlake.schemas.copies import FILES, PLACE, copies_of
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table

_SORT_FROM_ROWS = 1000


@dataclass(frozen=True)
class Changes:
    """The `rows` that `settled` gave, and how many of them have each verdict and need each kind of write."""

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
    """Works out, without writing, what adding the `offered` copies and deleting the `withdrawals` would change.

    `versions` are the rows of `FILES` for the offered files, which the lake has yet to record.
    """
    store, known = session.store, session.read(FILES)
    known = known if versions is None else known.unionByName(versions)
    lake = Stored(table, session.read(table), session.read(copies_of(table)), known)
    touched = [] if offered is None else [offered.select(key_of(table))]
    touched += [] if withdrawals is None else [withdrawals.select("key")]
    touched += [hidden_calls(lake)] if has_calls else []
    keys = reduce(DataFrame.union, touched) if store.exists(table) or store.exists(copies_of(table)) else None
    rows = store.stage(settled(lake, keys, offered, withdrawals, prune=prune))
    if has_calls:
        calls = store.stage(candidates(lake, rows))
        cut = store.stage(cut_calls(calls))
        same = store.stage(same_calls(calls.join(cut, "doc_id", "left_anti")))
        worse = store.stage(worse_transcripts(same).unionByName(cut, allowMissingColumns=True))
        if examples := worse.orderBy("source", "doc_id").take(LOGGED_EXAMPLES):
            for row in examples if offered is not None else ():
                log.info("%s in %s is left out, as the same call as %s", row.doc_id, row.source, row.copy_of)
            hidden = worse.select(key_of(table), "cut_from")
            keys = keys and keys.union(hidden.select("key"))
            rows = store.stage(settled(lake, keys, offered, withdrawals, hidden, prune))
    verdicts, steps = Counter[str](), Counter[str]()
    for row in rows.groupBy("verdict", *STEPS).count().collect():
        verdicts.update({row.verdict: row["count"]} if row.verdict else {})
        steps.update({name: row["count"] for name in STEPS if row[name]})
    return Changes(table, rows, verdicts, steps)


def commit(session: Session, changes: Changes) -> None:
    """Saves copies, writes the table, then deletes copies. In this order a kill loses nothing, and a rerun finishes."""
    store, table, rows, steps = session.store, changes.table, changes.rows, changes.steps
    copies = copies_of(table)
    saved = copy_rows(rows.where("save_copy"), table)
    if steps["replace_copy"]:
        store.replace(copies, saved, key_rows(rows.where("replace_copy"), table, *PLACE))
    elif steps["save_copy"]:
        store.append(copies, saved)
    new = table_rows(rows.where("insert_row"), table)
    if table is DOCUMENTS and steps["insert_row"] >= _SORT_FROM_ROWS:
        # Jobs read documents by ranges of ids. If the files were unsorted, each batch would have to read them all.
        new = new.repartitionByRange("doc_id").sortWithinPartitions("doc_id")
    if steps["delete_row"]:
        store.replace(table, new, key_rows(rows.where("delete_row"), table))
    elif steps["insert_row"]:
        store.append(table, new)
    if steps["delete_copy"]:
        store.replace(copies, store.empty(session.spark, copies), key_rows(rows.where("delete_copy"), table, *PLACE))
