"""A row is one method's vector for a business section or a call."""

from collections.abc import Iterator
from functools import partial, reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.fitting import later
from finlake.jobs.firms.firm_texts import firm_texts, opening, unit
from finlake.jobs.job import Context, OnRequest, Use, job, optional
from finlake.models.roles import tuned_encoder
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.firms import FIRM_EMBEDDINGS
from finlake.store.paths import AnyPath, local_copy
from finlake.udfs.firms.fitted import CLASSIC_METHODS, embedder

_ENCODERS = (
    Use("document_vectors.long", when="firms.methods=long"),
    Use("document_vectors.sifi", when="firms.methods=sifi"),
    Use("firms.tuned", when="firms.methods=tuned"),
)


@job(
    FIRM_EMBEDDINGS,
    inputs=["documents", "sections", optional("companies"), "firm_models"],
    unit="document",
    models=_ENCODERS,
    on_request=OnRequest(),
)
def firm_embeddings(
    documents: DataFrame, sections: DataFrame, companies: DataFrame, firm_models: DataFrame, context: Context
) -> DataFrame:
    texts = firm_texts(documents, sections, companies).withColumn("start_offset", F.lit(0))
    fitted = firm_models.select("corpus", "method", "fingerprint", "cutoff", F.col("known_at").alias("fitted_at"))
    cores = texts.sparkSession.sparkContext.defaultParallelism
    by_model = texts.repartition(2 * cores, "doc_id").join(F.broadcast(fitted), "corpus", "inner")
    by_model = by_model.withColumn("known_at", later("available_at", "fitted_at"))
    shared = ("doc_id", "corpus", "method", "fingerprint", "cutoff", "known_at")
    classic = by_model.where(F.col("method").isin(*CLASSIC_METHODS)).select(*shared, "firm", "text", "risks")
    parts = [flat_map(classic, partial(_embedded, context.fitted_models), (*FIRM_EMBEDDINGS.columns, REJECT_REASON))]
    for section, model in context.models.items():
        method = section.rpartition(".")[2]
        if method != "tuned":
            own = texts.select("doc_id", "corpus", "start_offset", "text", F.col("available_at").alias("known_at"))
            parts.append(_with_unit_vector(context.encode(model, own)).withColumn("method", F.lit(method)))
            continue
        for [fingerprint] in fitted.where(F.col("method") == method).select("fingerprint").collect():
            own = by_model.where(F.col("fingerprint") == fingerprint)
            own = own.select(*shared, "start_offset", opening().alias("text"))
            base = {"model": F.lit(model.name), "model_revision": F.lit(model.revision)}
            tuned = tuned_encoder(model, context.fitted_models / fingerprint)
            parts.append(_with_unit_vector(context.encode(tuned, own)).withColumns(base))
    rows = reduce(partial(DataFrame.unionByName, allowMissingColumns=True), parts)
    return rows.select(*FIRM_EMBEDDINGS.names, REJECT_REASON.name)


def _embedded(models: AnyPath, row: Row) -> Iterator[Row]:
    folder = local_copy(models / row["fingerprint"])
    vector = embedder(row["method"], folder).of_firm(row["firm"], row["text"], row["risks"])
    if vector is None or not vector.any():
        reason = f"it has no {row['method']} vector, as none of its words tells the fitted texts apart"
        yield {"doc_id": row["doc_id"], REJECT_REASON.name: reason}
    else:
        yield row | {"text": None, "risks": None, "vector": vector}


def _with_unit_vector(rows: DataFrame) -> DataFrame:
    return rows.withColumn("vector", unit("vector"))
