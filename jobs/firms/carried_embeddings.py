"""A row is a firm's last text before a year, embedded again by that year's model so that the two can be compared."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.days import day_number
from finlake.jobs.common.years import closing_of, timestamp
from finlake.jobs.firms.cross_sections import recent
from finlake.jobs.firms.embedding import ENCODERS, embedded
from finlake.jobs.firms.firm_texts import firm_texts
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.days import day_of
from finlake.schemas.firms import CARRIED_EMBEDDINGS


@job(
    CARRIED_EMBEDDINGS,
    inputs=[*map(recent, ("documents", "sections", "firm_documents")), "firm_corpora", "firm_models"],
    unit="vintage",
    settings=["firms.max_age_days"],
    models=ENCODERS,
    on_request=OnRequest(),
)
def carried_embeddings(
    documents: DataFrame,
    sections: DataFrame,
    firm_documents: DataFrame,
    firm_corpora: DataFrame,
    firm_models: DataFrame,
    context: Context,
) -> DataFrame:
    year = context.year or 1  # nothing comes before the undated
    is_recent = (F.col("year") < year) & (day_number() >= day_of(year) - context.settings.firms.max_age_days)
    newest = F.row_number().over(Window.partitionBy("corpus", "firm").orderBy(F.desc("available_at"), F.desc("doc_id")))
    last = firm_documents.drop("words").where(is_recent).withColumn("place", newest).where("place = 1")
    opened = firm_corpora.select("corpus", F.col("known_at").alias("opened_at"))
    last = last.join(F.broadcast(opened), "corpus", "inner").drop("corpus").withColumn("year", F.lit(year))
    vectors = embedded(firm_texts(documents, sections), last, firm_models, context).where("reject_reason IS NULL")
    known_at = F.greatest("known_at", "opened_at", timestamp(closing_of(context.year and year - 1)))
    rows = vectors.join(last, "doc_id", "inner").withColumns({"source_id": F.col("doc_id"), "known_at": known_at})
    return rows.select(*CARRIED_EMBEDDINGS.names)
