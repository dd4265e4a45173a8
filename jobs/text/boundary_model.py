"""The row describes the model that finds sentences and list items, trained on users' labels as in the FinSBD tasks."""

import logging

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import Fit, model_rows
from finlake.jobs.job import Job
from finlake.jobs.text.boundaries import Trainer
from finlake.schemas.boundaries import BOUNDARY_LABELS, BOUNDARY_MODEL

log = logging.getLogger(__name__)

_MOST_CHARACTERS = 10_000_000
"""Of each split."""


def boundary_model(boundary_labels: DataFrame, params: Trainer, fit: Fit) -> DataFrame:
    so_far = F.sum(F.length("text")).over(Window.partitionBy("split").orderBy("digest"))
    labels = boundary_labels.withColumn("so_far", so_far).where(F.col("so_far") <= _MOST_CHARACTERS)
    known_at = F.lit(None).cast("timestamp").alias("known_at")
    if not (fitted := fit(params, labels.select("digest", "text", "sentences", "items", "split", known_at))):
        log.warning("no model of boundaries: the labels mark too few sentences to train on and to validate on")
    return model_rows(boundary_labels, BOUNDARY_MODEL, [(fitted, [{}])])


JOB = Job(
    BOUNDARY_MODEL,
    inputs=(BOUNDARY_LABELS,),
    unit="table",
    version=1,
    build=boundary_model,
    params=lambda settings: Trainer(settings.boundaries.method, settings.boundaries.epochs, settings.boundaries.seed),
)
