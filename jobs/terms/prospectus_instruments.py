"""A row is one instrument that a prospectus mentions, with its class."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.job import Context, job, optional
from finlake.schemas.terms import PROSPECTUS_INSTRUMENTS


@job(PROSPECTUS_INSTRUMENTS, inputs=["term_mentions", optional("term_classes")], unit="document")
def prospectus_instruments(term_mentions: DataFrame, term_classes: DataFrame, context: Context) -> DataFrame:
    instruments = term_mentions.groupBy("doc_id", "term").agg(
        F.count("*").cast("int").alias("mentions"),
        F.min("start_offset").alias("start_offset"),
        F.min("page").alias("page"),
    )
    best_class = term_classes.where(F.col("is_default") & (F.col("rank") == 1))  # by the method in terms.default
    return instruments.join(best_class, "term", "left").select(*PROSPECTUS_INSTRUMENTS.names)
