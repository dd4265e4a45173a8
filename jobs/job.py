"""What a job is."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pyspark.sql import DataFrame

from finlake.schemas.settings import Settings
from finlake.schemas.table import Table


def always(settings: Settings) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Job:
    """A function from tables to a table. It never reads, writes or looks at a clock: the runner does.

    `build` takes a DataFrame for each input, by the table's name. It may also take `params`, `encode` to
    apply a model, `fit` to train one if its unit is the table, `models`, the folder of the fitted ones, and `absent`,
    the names of the inputs that are empty only because the lake lacks them.
    """

    output: Table
    inputs: tuple[Table, ...]
    unit: Literal["document", "company", "table"]
    """`document` promises that a document's rows depend on no other document, and `company` on no other company's."""
    version: int
    """Raise it when a change in the code gives other rows."""
    build: Callable[..., DataFrame]
    params: Callable[[Settings], Any] = lambda settings: None
    """All that the job takes from settings and files, as a value whose `repr` changes whenever results may."""
    optional: tuple[Table, ...] = ()
    """Inputs that arrive empty if the lake does not have them."""
    ignores: Callable[[Settings], tuple[Table, ...]] = lambda settings: ()
    """Inputs that these settings make needless. They arrive empty, and are not built for this job."""
    if_built: Callable[[Settings], tuple[Table, ...]] = lambda settings: ()
    """Optional inputs that are too costly to begin for this job. They count once the lake or the same run has them."""
    lacks: Callable[[Settings], str | None] = lambda settings: None
    """A setting that the job cannot do without, if it is unset. The job is then skipped."""
    is_on_request: Callable[[Settings], bool] = lambda settings: False
    """Too costly to build unasked: a run that names no table updates it, but does not begin it."""

    def takes(self, argument: str) -> bool:
        return argument in inspect.signature(self.build).parameters
