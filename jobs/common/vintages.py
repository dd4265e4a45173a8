"""Vintages: a model is fitted for each year on the years before it, and applied to that year's documents."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Generic, TypeVar

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row
from finlake.jobs.common.fitting import is_available_by, later
from finlake.jobs.common.years import YEAR_DAYS, closing_of, is_of, timestamp
from finlake.jobs.job import Input, Need

_Model = TypeVar("_Model")


@dataclass(frozen=True)
class Vintage(Generic[_Model]):
    model: _Model
    year: int | None
    cutoff: date | None
    known_at: datetime | None

    @property
    def row(self) -> Row:
        return {"vintage": self.year, "cutoff": self.cutoff, "known_at": self.known_at}

    @property
    def columns(self) -> dict[str, Column]:
        facts = {"vintage": F.lit(self.year).cast("int"), "cutoff": F.lit(self.cutoff).cast("date")}
        return facts | {"known_at": timestamp(self.known_at)}


def window(name: str, years: int = 1, need: Need = "required", when: str = "") -> Input:
    """An input of a `vintage` job, which learns from so many years before its own."""
    return Input(name, need, when, back=366 * years)


def of_its_year(name: str, need: Need = "required", when: str = "") -> Input:
    """A table by year, as an input of a job that gives each document the rows of that document's year."""
    return Input(name, need, when, back=YEAR_DAYS)


def fit_vintage(
    texts: DataFrame,
    fit: Callable[[DataFrame], _Model | None],
    year: int | None,
    cutoff: date | None,
    years: int = 1,
    least: int = 1,
) -> Vintage[_Model] | None:
    """Give `fit` those of the `texts` that the year's model may learn from. They need `year` and `available_at`.

    The model is known from the year's first text on. If the past has fewer than `least` texts, or `fit` makes nothing
    of them, the year gets a warm-up model. That learns from the year itself too, and is known only once it has closed.
    With a cut-off there is one model for all years.
    """
    if cutoff:
        model = fit(texts.where(is_available_by(cutoff)))
        known_at = datetime.combine(cutoff + timedelta(days=1), time(), UTC)
        return None if model is None else Vintage(model, cutoff.year + 1, cutoff, known_at)
    is_own = is_of(year)
    is_past = F.lit(False) if year is None else F.col("year").between(year - years, year - 1)
    first = F.min(F.when(is_own, F.unix_seconds("available_at")))
    [(own, past, second)] = texts.agg(F.count_if(is_own), F.count_if(is_past), first).collect()
    if not own:
        return None
    if year is not None and past >= least and (model := fit(texts.where(is_past))) is not None:
        times = datetime.fromtimestamp(second, UTC), closing_of(year - 1)
        return Vintage(model, year, None, max(filter(None, times)))
    model = fit(texts.where(is_past | is_own))
    return None if model is None else Vintage(model, year, None, closing_of(year))


def with_vintage(rows: DataFrame, models: DataFrame, *keys: str) -> DataFrame:
    """Join each row, which needs a `year` and an `available_at`, to the models of its year that have the same `keys`.

    The row's `known_at` is then the later of its own time and the model's. A row without a model is left out.
    """
    fitted = models.withColumnsRenamed({"known_at": "fitted_at"} | {name: f"model_{name}" for name in keys})
    applies = F.col("vintage").eqNullSafe(F.col("year")) | F.col("cutoff").isNotNull()
    joined = rows.join(F.broadcast(fitted), [applies, *(F.col(name) == F.col(f"model_{name}") for name in keys)])
    known_at = later("available_at", "fitted_at")
    return joined.withColumn("known_at", known_at).drop("fitted_at", *(f"model_{name}" for name in keys))


def is_known_in_time() -> Column:
    """Whether a row was known when its document became public, and so may reach `features`."""
    return F.coalesce(F.col("known_at") <= F.col("available_at"), F.lit(False))
