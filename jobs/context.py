"""What the runner gives to a job's function, besides its input tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from finlake.errors import UsageError
from finlake.schemas.columns import REJECT_REASON

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from finlake.jobs.common.fitting import Fit
    from finlake.models.model import Model
    from finlake.schemas.settings import Settings
    from finlake.schemas.table import Table
    from finlake.store.paths import AnyPath

ApplyModel = Callable[["Model", "DataFrame"], "DataFrame"]
"""Adds the model's `vector` to rows that have a `text`, or else the `fault` that the model had with that text."""


@dataclass(frozen=True)
class Context:
    """It stays on the driver. Functions that run in Spark's executors get the parts that they need."""

    spark: SparkSession
    settings: Settings
    """Only those that the job declares, so that none can change its rows without the runner's knowledge."""
    models: Mapping[str, Model]
    """The declared models whose conditions hold, by their section of the settings."""
    present: frozenset[str]
    """The names of the inputs that the lake has and that the job was given."""
    fitted_models: AnyPath
    """The folder in which each fitted model has a folder, named by its `fingerprint`."""
    apply_model: ApplyModel
    fit: Fit

    def has(self, table: Table) -> bool:
        """Tells an optional input that was left out from one that has no rows."""
        return table.name in self.present

    def encode(self, model: Model | str, rows: DataFrame) -> DataFrame:
        """Add the model's `vector` for each row's `text`, and the `model` and `model_revision` that made it.

        Where the model fails on a text, `vector` is NULL, and `fault` and `reject_reason` say why. For a model of
        words, each row also needs `word_start` and `word_end`, in characters of its text.
        """
        from pyspark.sql import functions as F

        if isinstance(model, str):
            if model not in self.models:
                raise UsageError(f'to encode with {model}, declare it: @finlake.job(..., models=["{model}"])')
            model = self.models[model]
        place = [F.lit(" at offset "), F.col("start_offset").cast("string")] if "start_offset" in rows.columns else []
        reason = F.concat(F.lit(f"{model.name} failed on the text"), *place, F.lit(": "), "fault")
        described = {"model": F.lit(model.name), "model_revision": F.lit(model.revision), REJECT_REASON.name: reason}
        return self.apply_model(model, rows).withColumns(described)
