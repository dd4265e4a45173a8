"""A row is one use in a word's sample, which is balanced over the groups of each dimension.

All words draw sentences in the same seeded order. So their samples overlap, and few sentences need encoding.
"""

from dataclasses import dataclass

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.encoding import with_sentences
from finlake.jobs.drift.corpus import Corpus, corpus_of, is_unasked
from finlake.jobs.drift.dimensions import document_labels
from finlake.jobs.job import Job
from finlake.schemas.drift import VOCABULARY, WORD_USES
from finlake.schemas.market import COMPANIES
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SENTENCES

_POOL = 100
"""A very common word is first thinned to this many times its sample, which bounds what is sorted for it."""
_USE = ("word", "doc_id", "start_offset", "end_offset", "sentence_offset", "draw")


@dataclass(frozen=True)
class Params:
    corpus: Corpus
    dimensions: tuple[str, ...]
    uses: int
    least: int


def word_uses(
    documents: DataFrame, sentences: DataFrame, vocabulary: DataFrame, companies: DataFrame, params: Params
) -> DataFrame:
    labels = document_labels(params.corpus.covered(documents), companies, params.dimensions)
    pool = (
        params.corpus.uses(documents, sentences)
        .join(vocabulary, "word", "inner")
        .where(F.col("draw") * F.col("sentences") < _POOL * params.uses)
        .join(labels, "doc_id", "inner")
    )
    place = F.row_number().over(Window.partitionBy("word").orderBy(F.asc_nulls_last("turn"), "draw"))
    sample = _with_turns(pool, params).withColumn("place", place).where(F.col("place") <= params.uses)
    rows = with_sentences(sample, sentences).join(labels, "doc_id", "inner")
    return rows.withColumn("cutoff", F.lit(params.corpus.cutoff).cast("date")).select(*WORD_USES.names)


def _with_turns(pool: DataFrame, params: Params) -> DataFrame:
    """Within each dimension the groups take turns, and a use gets the earliest turn that any dimension gives it.

    A group takes enough uses to count in its first round. So of thousands of companies, some hundreds get a
    few uses each, and not all of them one.
    """
    group, dimension = Window.partitionBy("word", "key", "value"), Window.partitionBy("word", "key")
    counts = (F.count("value").over(group) >= params.least).alias("counts")
    rounds = F.row_number().over(group.orderBy("draw")).alias("round")
    drawn = pool.select(*_USE, F.explode_outer("labels")).repartition("word").select("*", counts, rounds)
    order = dimension.orderBy(F.desc("counts"), F.xxhash64(F.lit(params.corpus.seed), "value"))
    seated = drawn.withColumn("seat", F.when(F.col("counts"), F.dense_rank().over(order)))
    groups = F.max("seat").over(dimension)
    turn = F.when(F.col("round") <= params.least, F.col("seat") * params.least).otherwise(F.col("round") * groups)
    turns = seated.withColumn("turn", F.when(F.col("counts") & (groups > 1), turn))
    return turns.groupBy(*_USE).agg(F.min("turn").alias("turn"))


def _params(settings: Settings) -> Params:
    chosen = settings.word_drift
    return Params(corpus_of(settings), tuple(sorted(set(chosen.dimensions))), chosen.uses, chosen.min_group_uses)


JOB = Job(
    WORD_USES,
    inputs=(DOCUMENTS, SENTENCES, VOCABULARY, COMPANIES),
    unit="table",
    version=1,
    build=word_uses,
    params=_params,
    optional=(COMPANIES,),
    is_on_request=is_unasked,
)
