"""A row is one report, with the peers and the earlier report that it is compared with, or why it cannot be compared."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.companies import firms_of
from finlake.jobs.job import Context, OnRequest, job, optional
from finlake.jobs.risks.risk_passages import reports
from finlake.schemas.risks import RISK_COVERAGE


@job(
    RISK_COVERAGE,
    inputs=["documents", optional("companies"), "risk_profiles"],
    unit="table",
    settings=["risks.sector", "risks.min_peers"],
    on_request=OnRequest(),
)
def risk_coverage(documents: DataFrame, companies: DataFrame, risk_profiles: DataFrame, context: Context) -> DataFrame:
    """Find each report's peers. They share its `origin`, as the classifier finds fewer sentences than a section."""
    settings = context.settings.risks
    by_code = F.substring("sic", 1, int(settings.sector[-1])) if settings.sector != "sector" else F.col("sector")
    rows = (
        firms_of(reports(documents), companies)
        .join(risk_profiles.select("doc_id", "origin").distinct(), "doc_id", "left")
        .withColumn("sector", F.coalesce(by_code, "sector"))
    )
    has_risks = F.col("origin").isNotNull()
    last_first = Window.partitionBy("firm", "year", "origin").orderBy(F.desc("day"), F.desc("doc_id"))
    rows = rows.withColumn("is_peer", has_risks & (F.row_number().over(last_first) == 1))
    earlier = rows.where("is_peer").select(
        "firm", (F.col("year") + 1).alias("year"), "origin", F.col("doc_id").alias("previous_id")
    )
    group, is_peer = ("year", "sector", "origin"), F.col("is_peer")
    others = F.count_if(is_peer).over(Window.partitionBy(*group)) - F.count_if(is_peer).over(
        Window.partitionBy(*group, "firm")
    )
    is_placed = has_risks & F.col("year").isNotNull() & F.col("sector").isNotNull()
    reason = (
        F.when(~has_risks, "it has no risk sentences, or the lake has too few to find topics in")
        .when(F.col("year").isNull(), "its year is unknown")
        .when(F.col("sector").isNull(), "its sector is unknown: `finlake ingest companies` can give it")
        .when(F.col("peers") < settings.min_peers, f"it has fewer than {settings.min_peers} peers")
    )
    counted = rows.withColumn("peers", F.when(is_placed, others).otherwise(0).cast("int")).withColumn("reason", reason)
    return counted.join(earlier, ["firm", "year", "origin"], "left").select(*RISK_COVERAGE.names)
