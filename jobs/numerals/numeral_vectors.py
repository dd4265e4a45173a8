"""A row is one quantity's vector by the encoder as published: the paper's variant without attachment training."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.numerals.masked_numerals import OWN_VECTOR, masked_quantities
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.numerals import NUMERAL_VECTORS


@job(
    NUMERAL_VECTORS,
    inputs=["numerals", "sentences"],
    unit="document",
    settings=["numerals.items"],
    models=["numerals"],
    on_request=OnRequest(),
)
def numeral_vectors(numerals: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    texts = masked_quantities(numerals, sentences, context.settings.numerals.items).drop("sentence")
    rows = context.encode("numerals", texts).withColumn("vector", F.expr(OWN_VECTOR))
    return rows.select(*NUMERAL_VECTORS.names, REJECT_REASON.name)
