"""A row is Hoberg and Phillips's measures of a document's text peers, and those peers' tone, as known at the time."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.companies import firms_of
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.common.vintages import is_known_in_time
from finlake.jobs.firms.cross_sections import SETTINGS, recent, with_reasons
from finlake.jobs.firms.variables import comparable, latest_values, reported
from finlake.jobs.job import Context, OnRequest, job, optional
from finlake.schemas.peers import PEER_MEASURES
from finlake.udfs.firms.ratios import XBRL_SALES, spellings_in


@job(
    PEER_MEASURES,
    inputs=[
        *(recent("documents"), "firm_documents", "firm_embeddings", "document_peers", optional("companies")),
        *(recent("document_tone", "if_cheap"), recent("fundamentals", "optional")),
    ],
    unit="document",
    settings=SETTINGS,
    on_request=OnRequest(),
    features=PEER_MEASURES.names[1:],
    position=81,
)
def peer_measures(
    documents: DataFrame,
    firm_documents: DataFrame,
    firm_embeddings: DataFrame,
    document_peers: DataFrame,
    companies: DataFrame,
    document_tone: DataFrame,
    fundamentals: DataFrame,
    context: Context,
) -> DataFrame:
    settings = context.settings.firms
    rows = with_reasons(context.only_due(documents), firm_documents, firm_embeddings, settings.methods[0])
    peers = document_peers.where("is_peer").join(rows, "doc_id", "inner").where(is_known_in_time())
    tones = document_tone.where(F.col("item").isNull()).select(F.col("doc_id").alias("peer_id"), "tone")
    measured = (
        peers.join(tones, "peer_id", "left")
        .groupBy("doc_id")
        .agg(
            F.count("*").alias("peer_count"),
            exact_sum(F.col("similarity")).alias("peer_similarity"),
            F.try_divide(exact_sum(F.col("tone")), F.count("tone")).alias("peer_tone"),
        )
    )
    sales = reported(firms_of(documents, companies), fundamentals, spellings_in(["sales"]))
    reason = (
        F.when(F.col("peer_count").isNull(), "no_peers")
        .when(F.col("peer_tone").isNull(), "no_tone")
        .when(F.col("peer_concentration").isNull(), "no_sales")
    )
    rows = rows.join(measured, "doc_id", "left").join(
        _concentration(peers, sales, settings.max_age_days), "doc_id", "left"
    )
    return rows.withColumn("peer_reason", F.coalesce("reason", reason)).select(*PEER_MEASURES.names)


def _concentration(peers: DataFrame, sales: DataFrame, max_age_days: int) -> DataFrame:
    """The sum of the squared shares of sales, over the firm and its peers. Over half of them must have a figure."""
    with_own = F.array_append(F.collect_list("peer_id"), F.col("doc_id")).alias("members")
    groups = peers.groupBy("doc_id", F.col("available_at").alias("moment")).agg(with_own)
    members = groups.select(
        F.col("doc_id").alias("group"), F.size("members").alias("size"), "moment", F.explode("members").alias("doc_id")
    )
    # Two names for sales may differ in scale, so each is a kind of its own. XBRL's are all in dollars.
    name = F.when(~F.lower("variable").isin(*XBRL_SALES), F.lower("variable"))
    merged = sales.where(F.col("value") > 0).withColumns(
        {"kind": F.concat_ws(" ", "kind", name), "variable": F.lit("sales")}
    )
    values = comparable(latest_values(merged, members, max_age_days), "doc_id", "group")
    in_order = F.sort_array(F.collect_list("value"))  # a sum of floats depends on their order
    listed = values.groupBy("group", "size").agg(in_order.alias("sales")).where(2 * F.size("sales") > F.col("size"))
    total, squares = (F.expr(f"aggregate(sales, 0D, (sum, each) -> sum + pow(each, {power}))") for power in (1, 2))
    return listed.select(F.col("group").alias("doc_id"), (squares / total**2).alias("peer_concentration"))
