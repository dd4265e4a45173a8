"""Which years a change reaches, for jobs that work a year at a time. A year is named by the day of its 1 January."""

from collections.abc import Mapping

from finlake.runner.calendar import Calendar
from finlake.runner.planner import Step
from finlake.runner.reach import Reach
from finlake.schemas.columns import KNOWN_AT
from finlake.schemas.days import UNDATED, Days, day_of, new_years_among
from finlake.schemas.sources import DOCUMENTS
from finlake.store.tables import Store


def years_of(step: Step, days: Days) -> set[int]:
    """The years to which documents of these days may belong."""
    return new_years_among(_own_year(step).reached_from(days) or set())


def years_reached(store: Store, step: Step, changed: Mapping[str, Days]) -> set[int]:
    """The years that read a changed day of an input. A vintage that was known before that day does not."""
    found = set[int]()
    for name, days in changed.items():
        for year in new_years_among(step.reaches[name].reached_from(days) or set()) if days else ():
            first = min(days & (step.reaches[name].read_by({year}) or set()))
            if step.unit != "vintage" or not _was_known_before(store, step, year, first):
                found.add(year)
    return found


def has_rows_or_documents(store: Store, calendar: Calendar, step: Step, year: int) -> bool:
    return bool(store.data_files(step.job.output, {year}) or calendar.counts(_own_year(step).read_by({year})))


def _own_year(step: Step) -> Reach:
    return Reach(0, step.reaches[DOCUMENTS.name].ahead)


def _was_known_before(store: Store, step: Step, year: int, day: int) -> bool:
    """By the statistics in the table's log."""
    spans = [each.span(KNOWN_AT.name) for each in store.data_files(step.job.output, {year})]
    return year != UNDATED and bool(spans) and all(span and day_of(span[1]) < day for span in spans)
