"""A row is one word to study: a named one, or else any but a stop word that enough sentences use."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.drift.corpus import Corpus, corpus_of, is_unasked
from finlake.jobs.job import Job
from finlake.schemas.drift import VOCABULARY
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SENTENCES


@dataclass(frozen=True)
class Params:
    corpus: Corpus
    least: int


def vocabulary(documents: DataFrame, sentences: DataFrame, params: Params) -> DataFrame:
    counted = params.corpus.uses(documents, sentences).groupBy("word").agg(F.count("*").alias("sentences"))
    frequent = counted.where(F.col("sentences") >= params.least)
    return frequent.withColumn("cutoff", F.lit(params.corpus.cutoff).cast("date"))


def _params(settings: Settings) -> Params:
    return Params(corpus_of(settings), 1 if settings.word_drift.words else settings.word_drift.min_count)


JOB = Job(
    VOCABULARY,
    inputs=(DOCUMENTS, SENTENCES),
    unit="table",
    version=1,
    build=vocabulary,
    params=_params,
    is_on_request=is_unasked,
)
