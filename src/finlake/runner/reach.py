"""How far in time a job reads each input, and so which documents a change to an input can reach."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.years import YEAR_DAYS
from finlake.jobs.job import YEARLY, Input, Job
from finlake.runner.choices import setting
from finlake.schemas.days import UNDATED, Days, widened
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table

_EVER = 1 << 22
"""More days than the calendar has."""


class Reach(NamedTuple):
    back: int
    ahead: int
    has_undated: bool = False
    """Whether an undated document is within reach of every other, and every other within its own."""

    def read_by(self, days: Days) -> set[int] | None:
        """The days of the input that documents of these days read. None for all."""
        if self.back >= _EVER or (self.has_undated and UNDATED in days):
            return None
        return widened(days, self.back, self.ahead) | ({UNDATED} if self.has_undated else set())

    def reached_from(self, days: Days) -> set[int] | None:
        """The days of the documents that read these days of the input. None for all."""
        return Reach(self.ahead, self.back, self.has_undated).read_by(days)

    def covers(self, own_day: str, other_day: str) -> Column:
        """Whether a document of the one day reads a row of the other."""
        is_near = (F.col(other_day) - F.col(own_day)).between(-self.back, self.ahead)
        return is_near | (F.lit(self.has_undated) & (F.least(own_day, other_day) == UNDATED))


def reaches_of(job: Job, inputs: Iterable[Input], tables: Mapping[str, Table], settings: Settings) -> dict[str, Reach]:
    """For the inputs that have a reach. Whatever other documents the job reads, it gets their rows of `documents`."""
    found: dict[str, Reach] = {}
    is_by_company = job.unit == "company"
    is_unbounded = is_by_company and not any(
        _back(each, settings) or each.ahead for each in job.reads if tables[each.name].is_by_document
    )
    for each in inputs if job.unit != "month" else ():
        table, is_by_document = tables[each.name], tables[each.name].is_by_document
        reach = (_EVER, _EVER) if is_unbounded and is_by_document else (_back(each, settings), each.ahead)
        if job.unit in YEARLY and table.time_column:
            reach = reach[0], 1 if table.is_by_year else YEAR_DAYS
        for name in (each.name, *[DOCUMENTS.name] * is_by_document) if any(reach) else ():
            known = found.get(name, Reach(0, 0))
            found[name] = Reach(max(known.back, reach[0]), max(known.ahead, reach[1]), is_by_company and is_by_document)
    return found


def _back(read: Input, settings: Settings) -> int:
    years, days = (setting(settings, key) if key else 0 for key in (read.back_years, read.back_days))
    return int(read.back + 366 * years + days)


def of_same_company(own: DataFrame, others: DataFrame, is_near: Column) -> DataFrame:
    """Those of the `others` that are near one of its company's `own`. Each has a `company` and a `day`."""
    seeds = own.select(F.col("company").alias("own_company"), F.col("day").alias("own_day"))
    return others.join(seeds, (F.col("company") == F.col("own_company")) & is_near, "left_semi")
