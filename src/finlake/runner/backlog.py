"""What a table has to catch up on: the changes that its inputs' logs show, and the documents that those reach."""

from collections.abc import Iterable, Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.jobs.common.companies import company_key
from finlake.jobs.common.days import is_on, row_day
from finlake.jobs.job import YEARLY
from finlake.runner.calendar import Calendar
from finlake.runner.planner import Step
from finlake.runner.reach import Reach, of_same_company
from finlake.runner.years import has_rows_or_documents, years_of, years_reached
from finlake.schemas.days import UNDATED, Days, months_of
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import AVAILABLE_ON
from finlake.store.changes import LISTED, Change, changes_since, is_lost, listed_documents, save_listing
from finlake.store.state import State
from finlake.store.tables import Store


def new_changes(store: Store, step: Step, state: State | None) -> dict[str, list[Change]] | None:
    """What has changed in each input since the table last looked. None if all documents must be computed again."""
    if state is None or state.recipe != step.recipe or step.unit == "table":
        return None
    found = {}
    for name in step.versions:
        table = step.tables[name]
        changes = changes_since(store, table, state.inputs.get(name))
        if changes is None or (changes and not table.is_by_document and name not in step.reaches):
            return None
        found[name] = changes
    return found


def days_of(changes: Iterable[Change]) -> set[int]:
    return {day for each in changes for day in each.days}


def whole_days(changes: Iterable[Change]) -> set[int]:
    """The days on which every document is due."""
    return days_of(each for each in changes if not each.listing)


def counts_of(calendar: Calendar, changes: Sequence[Change]) -> dict[int, int]:
    """For each day in order, a number that the documents which are due do not exceed."""
    whole, stored = whole_days(changes), calendar.counts(days := days_of(changes))
    listed = {day: [each.days.get(day, 0) for each in changes] for day in sorted(days)}
    return {
        day: stored.get(day, 0) if day in whole else min(sum(counts), max(stored.get(day, 0), *counts))
        for day, counts in listed.items()
    }


def everything(session: Session, calendar: Calendar, step: Step) -> Change:
    """The days of all documents, and those on which the table has rows of documents that are gone."""
    table, days = step.job.output, set(calendar.counts())
    if session.store.data_files(table):
        days.update(day for (day,) in session.read(table, with_day=True).select(row_day(table)).distinct().collect())
    return Change.of_days(years_of(step, days) if step.unit in YEARLY else days)


def reached(
    session: Session, calendar: Calendar, step: Step, changes: dict[str, list[Change]], backlog: Sequence[Change]
) -> list[Change]:
    """The work that these changes add to the backlog."""
    if step.unit in YEARLY:
        years = years_reached(session.store, step, {name: days_of(own) for name, own in changes.items()})
        return [Change.of_days(each for each in years if has_rows_or_documents(session.store, calendar, step, each))]
    own = [each for name in changes if step.tables[name].is_by_document for each in changes[name]]
    found, seeds = list(own), list[Change]()
    for name, reach in step.reaches.items():
        if reach.has_undated and not any(is_lost(session.store, each) for each in changes[name]):
            seeds += changes[name]
        elif changes[name]:
            found.append(Change.of_days(calendar.counts(reach.reached_from(days_of(changes[name])))))
    if seeds:
        found += _in_their_companies(session, calendar, step.reaches[DOCUMENTS.name], seeds, [*backlog, *found])
    return found


def tidied(store: Store, step: Step, changes: Sequence[Change]) -> list[Change]:
    """The same work, with each day that is due as a whole named once."""
    whole = days_of(each for each in changes if not each.listing or is_lost(store, each))
    if step.unit == "month":
        whole = set().union(*months_of(days_of(changes)))
    listed = {each.listing: each.without(whole) for each in changes if each.listing}
    return [each for each in (Change.of_days(whole), *listed.values()) if each.days]


def due_documents(session: Session, changes: Sequence[Change], days: Days) -> DataFrame:
    """Each `doc_id` that the changes name on one of these days, whether or not the lake still has it."""
    named = [each for each in changes if each.listing and not days.isdisjoint(each.days)]
    listed = listed_documents(session.spark, session.store, named)
    rows = listed.where(is_on(LISTED, days)).select("doc_id")
    if whole := whole_days(changes) & set(days):
        rows = rows.union(session.read(DOCUMENTS, whole).select("doc_id"))
    return rows.distinct()


def companies_on(session: Session, days: Days | None) -> DataFrame:
    return session.read(DOCUMENTS, days).select("doc_id", company_key().alias("company"), row_day(DOCUMENTS))


def _in_their_companies(
    session: Session, calendar: Calendar, reach: Reach, seeds: Sequence[Change], known: Sequence[Change]
) -> list[Change]:
    """The documents that read a changed one of their own company, unless their whole day is `known` to be due."""
    days = days_of(seeds)
    if not (others := calendar.counts(reach.reached_from(days)).keys() - whole_days(known)):
        return []
    present = companies_on(session, days).join(due_documents(session, seeds, days), "doc_id", "left_semi")
    former = listed_documents(session.spark, session.store, seeds).select("doc_id", "company", row_day(LISTED))
    found = of_same_company(present.union(former), companies_on(session, others), reach.covers("day", "own_day"))
    dated = F.date_from_unix_date(F.nullif("day", F.lit(UNDATED))).alias(AVAILABLE_ON.name)
    return [save_listing(session.store, found.select("doc_id", dated))[0]]
