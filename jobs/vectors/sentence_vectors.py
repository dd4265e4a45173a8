"""A row is the vector of one sentence, pooled as the model's authors pool it."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from finlake.jobs.common.encoding import Encode, encoded, is_among
from finlake.jobs.job import Job, always
from finlake.models.model import Model
from finlake.models.roles import sentence_encoder
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.settings import Settings
from finlake.schemas.text import SENTENCES
from finlake.schemas.vectors import SENTENCE_VECTORS


@dataclass(frozen=True)
class Params:
    model: Model
    items: tuple[str, ...]


def sentence_vectors(sentences: DataFrame, params: Params, encode: Encode) -> DataFrame:
    chosen = sentences.where(is_among(params.items)).select("doc_id", "start_offset", "text")
    return encoded(encode, params.model, chosen).select(*SENTENCE_VECTORS.names, REJECT_REASON.name)


def _params(settings: Settings) -> Params:
    chosen = settings.sentence_vectors
    return Params(sentence_encoder(chosen.model, chosen.revision, chosen.precision), chosen.items)


JOB = Job(
    SENTENCE_VECTORS,
    inputs=(SENTENCES,),
    unit="document",
    version=1,
    build=sentence_vectors,
    params=_params,
    is_on_request=always,
)
