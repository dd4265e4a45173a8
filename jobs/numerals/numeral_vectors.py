"""A row is one quantity's vector by the encoder as published: the paper's variant without attachment training."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.encoding import Encode, encoded
from finlake.jobs.job import Job, always
from finlake.jobs.numerals.masked_numerals import OWN_VECTOR, Params, encoder_params, masked_quantities
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.numerals import NUMERAL_VECTORS, NUMERALS
from finlake.schemas.text import SENTENCES


def numeral_vectors(numerals: DataFrame, sentences: DataFrame, params: Params, encode: Encode) -> DataFrame:
    rows = encoded(encode, params.model, masked_quantities(numerals, sentences, params.items).drop("sentence"))
    rows = rows.withColumn("vector", F.expr(OWN_VECTOR))
    return rows.select(*NUMERAL_VECTORS.names, REJECT_REASON.name)


JOB = Job(
    NUMERAL_VECTORS,
    inputs=(NUMERALS, SENTENCES),
    unit="document",
    version=1,
    build=numeral_vectors,
    params=encoder_params,
    is_on_request=always,
)
