"""A row is one firm in one year, as the mean direction of its documents of one corpus."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.companies import firms_of
from finlake.jobs.firms.firm_means import firm_means
from finlake.jobs.job import Job, always
from finlake.schemas.firms import FIRM_EMBEDDINGS, FIRM_VECTORS
from finlake.schemas.market import COMPANIES
from finlake.schemas.sources import DOCUMENTS


@dataclass(frozen=True)
class Params:
    corpus: str | None
    default: str


def firm_vectors(documents: DataFrame, companies: DataFrame, firm_embeddings: DataFrame, params: Params) -> DataFrame:
    present = sorted(row.corpus for row in firm_embeddings.select("corpus").distinct().collect())
    if present and params.corpus not in (None, *present):
        raise UsageError(f"firms.corpus is {params.corpus}, but the lake has only {' and '.join(present)} texts")
    chosen = firm_embeddings.where(F.col("corpus") == (params.corpus or min(present, default="")))
    means = firm_means(chosen.join(firms_of(documents, companies), "doc_id", "inner"), "year")
    return means.withColumn("is_default", F.col("method") == params.default).select(*FIRM_VECTORS.names)


JOB = Job(
    FIRM_VECTORS,
    inputs=(DOCUMENTS, COMPANIES, FIRM_EMBEDDINGS),
    unit="table",
    version=1,
    build=firm_vectors,
    params=lambda settings: Params(settings.firms.corpus, settings.firms.methods[0]),
    optional=(COMPANIES,),
    is_on_request=always,
)
