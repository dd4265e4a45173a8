"""A row is one instrument that a prospectus mentions, with its class by the model of that prospectus's year."""

from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import rows_of
from finlake.jobs.common.vintages import of_its_year, with_vintage
from finlake.jobs.common.years import year_of
from finlake.jobs.job import Context, job, optional
from finlake.jobs.terms.ranking import ranked
from finlake.schemas.terms import INSTRUMENT_CLASSES, PROSPECTUS_INSTRUMENTS


@job(
    INSTRUMENT_CLASSES,
    inputs=["documents", "term_mentions", of_its_year("term_models")],
    unit="document",
    settings=["terms.default"],
    models=["terms", "terms.bert"],
)
def instrument_classes(
    documents: DataFrame, term_mentions: DataFrame, term_models: DataFrame, context: Context
) -> DataFrame:
    mentioned = term_mentions.select("doc_id", "term").distinct()
    dated = mentioned.join(documents.select("doc_id", "available_at", year_of()), "doc_id", "inner")
    rows = with_vintage(dated, term_models.where("is_default").select("fingerprint", "vintage", "cutoff", "known_at"))
    parts = [rows_of(context, INSTRUMENT_CLASSES)]
    for [fingerprint] in rows.select("fingerprint").distinct().collect():
        own = rows.where(F.col("fingerprint") == fingerprint)
        terms = own.select("term").distinct().withColumns({"is_labelled": F.lit(False), "is_users": F.lit(False)})
        best = ranked(terms, fingerprint, context).where(F.col("rank") == 1)
        parts.append(own.join(best, "term", "inner").select(*INSTRUMENT_CLASSES.names))
    return reduce(DataFrame.union, parts)


@job(PROSPECTUS_INSTRUMENTS, inputs=["documents", "term_mentions", optional("instrument_classes")], unit="document")
def prospectus_instruments(
    documents: DataFrame, term_mentions: DataFrame, instrument_classes: DataFrame, context: Context
) -> DataFrame:
    instruments = term_mentions.groupBy("doc_id", "term").agg(
        F.count("*").cast("int").alias("mentions"),
        F.min("start_offset").alias("start_offset"),
        F.min("page").alias("page"),
    )
    dated = instruments.join(documents.select("doc_id", "available_at"), "doc_id", "inner")
    rows = dated.join(instrument_classes, ["doc_id", "term"], "left")
    return rows.withColumn("known_at", F.coalesce("known_at", "available_at")).select(*PROSPECTUS_INSTRUMENTS.names)
