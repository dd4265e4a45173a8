"""A row is one use in a word's sample, which is balanced over the groups of each dimension.

All words draw sentences in the same seeded order. So their samples overlap, and few sentences need encoding.
"""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.encoding import with_sentences
from finlake.jobs.drift.corpus import CORPUS_SETTINGS, UNLESS_WORDS, Corpus
from finlake.jobs.drift.dimensions import document_labels
from finlake.jobs.job import Context, job, optional
from finlake.schemas.drift import WORD_USES
from finlake.schemas.settings import WordDriftSettings

_CANDIDATES_PER_USE = 100
"""A very common word is first thinned to this many times its sample size, to limit the rows that are sorted."""
_USE_COLUMNS = ("word", "doc_id", "start_offset", "end_offset", "sentence_offset", "draw")


@job(
    WORD_USES,
    inputs=["documents", "sentences", "vocabulary", optional("companies")],
    unit="table",
    settings=[*CORPUS_SETTINGS, "word_drift.dimensions", "word_drift.uses", "word_drift.min_group_uses"],
    on_request=UNLESS_WORDS,
)
def word_uses(
    documents: DataFrame, sentences: DataFrame, vocabulary: DataFrame, companies: DataFrame, context: Context
) -> DataFrame:
    corpus, settings = Corpus(context.settings.word_drift), context.settings.word_drift
    labels = document_labels(corpus.covered(documents), companies, settings.dimensions)
    pool = (
        corpus.uses(documents, sentences)
        .join(vocabulary, "word", "inner")
        .where(F.col("draw") * F.col("sentences") < _CANDIDATES_PER_USE * settings.uses)
        .join(labels, "doc_id", "inner")
    )
    place = F.row_number().over(Window.partitionBy("word").orderBy(F.asc_nulls_last("turn"), "draw"))
    sample = _with_turns(pool, settings).withColumn("place", place).where(F.col("place") <= settings.uses)
    rows = with_sentences(sample, sentences).join(labels, "doc_id", "inner")
    rows = rows.join(vocabulary.select("word", "known_at"), "word", "inner")
    return rows.withColumn("cutoff", F.lit(settings.cutoff).cast("date")).select(*WORD_USES.names)


def _with_turns(pool: DataFrame, settings: WordDriftSettings) -> DataFrame:
    """Add `turn`, the order in which uses enter the sample. The groups of each dimension take turns to add a use.

    A use gets its earliest turn in any dimension. In its first turn a group adds `min_group_uses` at once, so that
    among thousands of companies some hundreds get enough uses to be compared, instead of all getting one.
    """
    group, dimension = Window.partitionBy("word", "key", "value"), Window.partitionBy("word", "key")
    counts = (F.count("value").over(group) >= settings.min_group_uses).alias("counts")
    rounds = F.row_number().over(group.orderBy("draw")).alias("round")
    drawn = pool.select(*_USE_COLUMNS, F.explode_outer("labels")).repartition("word").select("*", counts, rounds)
    order = dimension.orderBy(F.desc("counts"), F.xxhash64(F.lit(settings.seed), "value"))
    seated = drawn.withColumn("seat", F.when(F.col("counts"), F.dense_rank().over(order)))
    groups = F.max("seat").over(dimension)
    turn = F.when(F.col("round") <= settings.min_group_uses, F.col("seat") * settings.min_group_uses).otherwise(
        F.col("round") * groups
    )
    turns = seated.withColumn("turn", F.when(F.col("counts") & (groups > 1), turn))
    return turns.groupBy(*_USE_COLUMNS).agg(F.min("turn").alias("turn"))
