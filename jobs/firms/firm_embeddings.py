"""A row is one method's vector for a business section or a call."""

from collections.abc import Iterator
from functools import partial, reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.encoding import Encode, encoded
from finlake.jobs.common.fitting import later
from finlake.jobs.firms.firm_means import unit
from finlake.jobs.firms.firm_texts import firm_texts, opening
from finlake.jobs.job import Job, always
from finlake.models.firm_encoders import firm_encoder, tuned_encoder
from finlake.models.model import Model
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.firms import FIRM_EMBEDDINGS, FIRM_MODELS
from finlake.schemas.market import COMPANIES
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.store.paths import AnyPath, local_copy
from finlake.udfs.firms.fitted import CLASSIC_METHODS, embedder


def firm_embeddings(
    documents: DataFrame,
    sections: DataFrame,
    companies: DataFrame,
    firm_models: DataFrame,
    params: dict[str, Model],
    encode: Encode,
    models: AnyPath,
) -> DataFrame:
    texts = firm_texts(documents, sections, companies).withColumn("start_offset", F.lit(0))
    fitted = firm_models.select("corpus", "method", "fingerprint", "cutoff", F.col("known_at").alias("fitted_at"))
    cores = texts.sparkSession.sparkContext.defaultParallelism
    by_model = texts.repartition(2 * cores, "doc_id").join(F.broadcast(fitted), "corpus", "inner")
    by_model = by_model.withColumn("known_at", later("available_at", "fitted_at"))
    shared = ("doc_id", "corpus", "method", "fingerprint", "cutoff", "known_at")
    classic = by_model.where(F.col("method").isin(*CLASSIC_METHODS)).select(*shared, "firm", "text", "risks")
    parts = [flat_map(classic, partial(_embedded, models), (*FIRM_EMBEDDINGS.columns, REJECT_REASON))]
    for method, model in params.items():
        if method != "tuned":
            own = texts.select("doc_id", "corpus", "start_offset", "text", F.col("available_at").alias("known_at"))
            parts.append(_scaled(encoded(encode, model, own)).withColumn("method", F.lit(method)))
            continue
        for [fingerprint] in fitted.where(F.col("method") == method).select("fingerprint").collect():
            own = by_model.where(F.col("fingerprint") == fingerprint)
            own = own.select(*shared, "start_offset", opening().alias("text"))
            base = {"model": F.lit(model.name), "model_revision": F.lit(model.revision)}
            parts.append(_scaled(encoded(encode, tuned_encoder(model, models / fingerprint), own)).withColumns(base))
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


def _scaled(rows: DataFrame) -> DataFrame:
    return rows.withColumn("vector", unit("vector"))


def _params(settings: Settings) -> dict[str, Model]:
    return {each: firm_encoder(settings, each) for each in sorted(set(settings.firms.methods) - set(CLASSIC_METHODS))}


JOB = Job(
    FIRM_EMBEDDINGS,
    inputs=(DOCUMENTS, SECTIONS, COMPANIES, FIRM_MODELS),
    unit="document",
    version=1,
    build=firm_embeddings,
    params=_params,
    optional=(COMPANIES,),
    is_on_request=always,
)
