"""The only way an ingested table changes: files' copies of rows come or go, and the best copies are chosen anew."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame

from finlake.engines.session import Session
from finlake.ingest.calls import candidates, cut_calls, hidden_calls, same_calls, worse_transcripts
from finlake.ingest.lookup import Places, everywhere, is_settled, note_settled, places_of
from finlake.ingest.rejects import LOGGED_EXAMPLES
from finlake.ingest.settling import STEPS, Stored, copy_rows, key_of, key_rows, settled, table_rows
from finlake.ingest.writing import write_rows
from finlake.runtime.progress import log
from finlake.schemas.copies import FILES, PLACE, copies_of
from finlake.schemas.table import Table
from finlake.store import commits


@dataclass(frozen=True)
class Changes:
    """The `rows` that `settled` gave, and how many of them have each verdict and need each kind of write."""

    table: Table
    rows: DataFrame
    verdicts: Counter[str]
    steps: Counter[str]
    places: Places
    """The stored files that have those keys."""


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
    store = session.store
    touched = [] if offered is None else [offered.select(key_of(table))]
    touched += [] if withdrawals is None else [withdrawals.select("key")]
    # A call is compared with every other, since the same one can come under another id and date.
    places = everywhere(store, table) if has_calls else places_of(session, table, reduce(DataFrame.union, touched))
    has_stored = any(places) or offered is None
    known = session.read(FILES) if has_stored or has_calls else store.empty(session.spark, FILES)
    known = known if versions is None else known.unionByName(versions)
    stored = store.read(session.spark, table, places.rows), store.read(session.spark, copies_of(table), places.copies)
    lake = Stored(table, *stored, known)
    touched += [hidden_calls(lake)] if has_calls else []
    keys = reduce(DataFrame.union, touched) if has_stored else None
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
    return Changes(table, rows, verdicts, steps, places)


def commit(session: Session, changes: Changes) -> None:
    """Saves copies, writes the table, then deletes copies. In this order a kill loses nothing, and a rerun finishes."""
    store, table, rows, steps = session.store, changes.table, changes.rows, changes.steps
    copies, places, was_settled = copies_of(table), changes.places, is_settled(store, table)
    saved, before = copy_rows(rows.where("save_copy"), table), store.data_files(copies)
    if steps["replace_copy"]:
        commits.replace(store, copies, saved, key_rows(rows.where("replace_copy"), table, *PLACE), places.copies)
    elif steps["save_copy"]:
        commits.append(store, copies, saved)
    if steps["delete_row"] or steps["insert_row"]:
        gone = key_rows(rows.where("delete_row"), table) if steps["delete_row"] else None
        write_rows(session, table, table_rows(rows.where("insert_row"), table), gone, places.rows)
    if steps["delete_copy"]:
        others = {each.name for each in before} - {each.name for each in places.copies}
        among = [each for each in store.data_files(copies) if each.name not in others]
        doomed = key_rows(rows.where("delete_copy"), table, *PLACE)
        commits.replace(store, copies, store.empty(session.spark, copies), doomed, among)
    if was_settled and steps:
        note_settled(store, table)
