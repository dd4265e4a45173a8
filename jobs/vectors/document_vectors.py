"""A row is one method's vector for a section, or for the whole of a call or of a text without sections.

`sifi` is the mean of BERT's token vectors over windows of 512 tokens, as in the SIFI firm embeddings. `long` is the
mean of the first token of Longformer's overlapping windows, as in the study of SAFE scores.
"""

from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.encoding import Encode, encoded, is_among
from finlake.jobs.job import Job, always
from finlake.models.firm_encoders import document_encoder
from finlake.models.model import Model
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.schemas.vectors import DOCUMENT_VECTORS


@dataclass(frozen=True)
class Params:
    models: dict[str, Model]
    items: tuple[str, ...]


def document_vectors(documents: DataFrame, sections: DataFrame, params: Params, encode: Encode) -> DataFrame:
    is_chosen = F.col("is_preferred") & (F.col("status") == "found") & is_among(params.items)
    parts = sections.where(is_chosen).select("doc_id", "item", "topic", "start_offset", "text")
    divided = sections.select("doc_id", F.lit(True).alias("is_divided")).distinct()
    wholes = (
        documents.join(divided, "doc_id", "left")
        .where(F.col("is_divided").isNull() | (F.col("kind") == "call"))
        .where(F.col("kind").isin(*params.items) if params.items else F.lit(True))
        .select("doc_id", F.lit(0).alias("start_offset"), "text")
    )
    texts = parts.unionByName(wholes, allowMissingColumns=True).where(F.col("text").rlike(r"\S"))
    by_method = (
        encoded(encode, model, texts).withColumn("method", F.lit(name)) for name, model in params.models.items()
    )
    return reduce(DataFrame.union, by_method).select(*DOCUMENT_VECTORS.names, REJECT_REASON.name)


def _params(settings: Settings) -> Params:
    chosen = settings.document_vectors
    models: dict[str, Model] = {
        method: document_encoder(settings, method) for method in ("sifi", "long") if method in chosen.methods
    }
    return Params(models, chosen.items)


JOB = Job(
    DOCUMENT_VECTORS,
    inputs=(DOCUMENTS, SECTIONS),
    unit="document",
    version=1,
    build=document_vectors,
    params=_params,
    is_on_request=always,
)
