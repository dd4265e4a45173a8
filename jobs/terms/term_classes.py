"""A row is one class of a term, at the rank that one method of the newest model gives it, as in the FinSim tasks."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import later, rows_of
from finlake.jobs.job import Context, job, optional
from finlake.jobs.terms.ranking import ranked
from finlake.schemas.terms import TERM_CLASSES


@job(
    TERM_CLASSES,
    inputs=["term_labels", optional("instrument_classes"), "term_methods"],
    unit="table",
    settings=["terms.default"],
    models=["terms", "terms.bert"],
)
def term_classes(
    term_labels: DataFrame, instrument_classes: DataFrame, term_methods: DataFrame, context: Context
) -> DataFrame:
    if not (fitted := term_methods.first()):
        return rows_of(context, TERM_CLASSES)
    users = term_labels.select("term", "label", F.lit(True).alias("is_users"))
    listed = users.unionByName(instrument_classes.select("term", "known_at"), allowMissingColumns=True)
    terms = listed.groupBy("term").agg(
        (F.count("label") > 0).alias("is_labelled"),
        (F.count("is_users") > 0).alias("is_users"),
        F.min("known_at").alias("mentioned_at"),
    )
    rows = ranked(terms, fitted["fingerprint"], context).join(terms.drop("is_labelled"), "term", "inner")
    rows = rows.crossJoin(F.broadcast(term_methods.select("vintage", "known_at").distinct()))
    known_at = F.when(F.col("is_users"), F.col("known_at")).otherwise(later("known_at", "mentioned_at"))
    return rows.withColumn("known_at", known_at).select(*TERM_CLASSES.names)
