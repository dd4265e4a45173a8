"""The row describes the model that finds sentences and list items, trained on users' labels as in the FinSBD tasks."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import model_rows
from finlake.jobs.job import Context, job
from finlake.jobs.text.boundaries import Trainer
from finlake.runtime.progress import log
from finlake.schemas.boundaries import BOUNDARY_MODEL

_MAX_CHARACTERS_PER_SPLIT = 10_000_000


@job(BOUNDARY_MODEL, inputs=["boundary_labels"], unit="table", settings=["boundaries"])
def boundary_model(boundary_labels: DataFrame, context: Context) -> DataFrame:
    settings = context.settings.boundaries
    trainer = Trainer(settings.method, settings.epochs, settings.seed)
    so_far = F.sum(F.length("text")).over(Window.partitionBy("split").orderBy("digest"))
    labels = boundary_labels.withColumn("so_far", so_far).where(F.col("so_far") <= _MAX_CHARACTERS_PER_SPLIT)
    if not (fitted := context.fit(trainer, labels.select("digest", "text", "sentences", "items", "split"))):
        log.warning("no model of boundaries: the labels mark too few sentences to train on and to validate on")
    return model_rows(context, BOUNDARY_MODEL, [(fitted, [{}])])
