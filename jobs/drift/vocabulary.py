"""A row is one word to study: a word that the user named, or else any frequent word that is not a stop word."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import last_known
from finlake.jobs.drift.corpus import CORPUS_SETTINGS, UNLESS_WORDS, Corpus
from finlake.jobs.job import Context, job
from finlake.schemas.drift import VOCABULARY


@job(
    VOCABULARY,
    inputs=["documents", "sentences"],
    unit="table",
    settings=[*CORPUS_SETTINGS, "word_drift.min_count"],
    on_request=UNLESS_WORDS,
)
def vocabulary(documents: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    settings = context.settings.word_drift
    corpus = Corpus(settings)
    last = corpus.covered(documents).where(corpus.is_known()).agg(last_known("available_at").alias("known_at"))
    counted = corpus.uses(documents, sentences).groupBy("word").agg(F.count("*").alias("sentences"))
    frequent = counted.where(F.col("sentences") >= (1 if settings.words else settings.min_count))
    return frequent.withColumn("cutoff", F.lit(settings.cutoff).cast("date")).crossJoin(F.broadcast(last))
