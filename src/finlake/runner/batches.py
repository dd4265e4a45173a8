"""Cutting a backlog into batches of bounded size, which walk forward through time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.engines.session import Session
from finlake.runner.backlog import due_documents, whole_days
from finlake.schemas.days import Days, date_of, months_of
from finlake.schemas.sources import DOCUMENTS
from finlake.store.changes import Change


@dataclass(frozen=True)
class Batch:
    days: Days
    doc_ids: DataFrame
    size: int
    is_whole: bool
    """Whether it has every document of its days, so that the days alone select its rows."""
    bounds: tuple[str, str] | None = None
    """If it is only a part of one day's work, its least and greatest `doc_id`."""
    is_last: bool = True
    """Whether its days are then done."""


def stretches(counts: Mapping[int, int], limit: int, by_month: bool = False) -> list[set[int]]:
    """Days in a row that have at most `limit` documents together. A day or month that has more stands alone.

    A year that fits is kept in one piece, so that its files are read for one batch only.
    """

    def size_of(days: set[int]) -> int:
        return sum(counts.get(day, 0) for day in days)

    pieces = list[set[int]]()
    for _, own in groupby(months_of(counts.keys()) if by_month else ({day} for day in sorted(counts)), _year_of):
        parts = list(own)
        pieces += [set().union(*parts)] if sum(map(size_of, parts)) <= limit else parts
    found, total = list[set[int]](), 0
    for days in pieces:
        if not found or total + size_of(days) > limit:
            found.append(set())
            total = 0
        found[-1] |= days
        total += size_of(days)
    return found


def batches_of(
    session: Session, backlog: Sequence[Change], days: Days, size: int, done_through: str | None, may_split: bool
) -> Iterator[Batch]:
    """One of the `stretches`, of up to `size` documents. It takes several batches only if it is one crowded day."""
    limit, is_whole = session.settings.run.batch_documents, days <= whole_days(backlog)
    is_split = may_split and size > limit
    if is_whole and not is_split:
        yield Batch(days, session.read(DOCUMENTS, days).select("doc_id"), size, is_whole=True)
        return
    doc_ids = due_documents(session, backlog, days)
    if not is_split:
        doc_ids = session.store.stage(doc_ids)
        yield Batch(days, doc_ids, doc_ids.count(), is_whole=False)
        return
    doc_ids = doc_ids if done_through is None else doc_ids.where(F.col("doc_id") > done_through)
    number = F.floor((F.row_number().over(Window.orderBy("doc_id")) - 1) / limit)
    numbered = session.store.stage(doc_ids.withColumn("batch", number))
    totals = sorted(numbered.groupBy("batch").agg(F.count("*"), F.min("doc_id"), F.max("doc_id")).collect())
    for place, count, least, greatest in totals:
        own = numbered.where(F.col("batch") == place).select("doc_id")
        yield Batch(days, own, count, False, (least, greatest), is_last=place == totals[-1][0])


def _year_of(days: Days) -> int | None:
    return first.year if (first := date_of(min(days))) else None
