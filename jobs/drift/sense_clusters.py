"""A row is one sense of a word: a cluster of its uses in the years before a vintage."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import encoded_uses, in_order, is_among, matrix, with_sentences
from finlake.jobs.common.fitting import rows_of
from finlake.jobs.common.vintages import fit_vintage, window
from finlake.jobs.drift.corpus import CORPUS_SETTINGS, Corpus, described
from finlake.jobs.drift.senses import dated, sampled_uses
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.senses import SENSE_CLUSTERS
from finlake.schemas.settings import WordDriftSettings
from finlake.udfs.drift.clusters import cluster, nearest
from finlake.udfs.drift.senses import senses_of
from finlake.udfs.numbering import continued, overlaps

_WINDOW_YEARS = 3
_DOCUMENTS_A_YEAR, _USES_A_YEAR = 5000, 400
_LEAST_OVERLAP = 0.3
_SETTINGS = ("most_words", "min_count", "uses", "min_group_uses", "clustering", "clusters")


@job(
    SENSE_CLUSTERS,
    inputs=[window("documents", _WINDOW_YEARS), window("sentences", _WINDOW_YEARS)],
    unit="vintage",
    whole_if="word_drift.cutoff",
    continues=True,
    settings=[*CORPUS_SETTINGS, *(f"word_drift.{key}" for key in _SETTINGS)],
    models=["word_drift"],
    on_request=OnRequest(),
)
def sense_clusters(documents: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    settings, nothing = context.settings.word_drift, rows_of(context, SENSE_CLUSTERS)
    texts, encode = dated(Corpus(settings), documents), partial(_encoded_sample, sentences, context)
    if not (found := fit_vintage(texts, encode, context.year, settings.cutoff, _WINDOW_YEARS)):
        return nothing
    previous = (context.previous or nothing).drop("members")
    rows = per_group(["word"], partial(_senses, settings), SENSE_CLUSTERS.columns, found.model, previous)
    return rows.withColumns(found.columns)


def _encoded_sample(sentences: DataFrame, context: Context, known: DataFrame) -> DataFrame | None:
    """Each year's uses come from documents in a seeded order. A word needs a year with enough, and two documents."""
    settings, corpus = context.settings.word_drift, Corpus(context.settings.word_drift)
    draw = F.xxhash64("doc_id", F.lit(settings.seed))
    known = known.withColumn("turn", F.row_number().over(Window.partitionBy("year").orderBy(draw, "doc_id")))
    known = known.where(F.col("turn") <= _DOCUMENTS_A_YEAR)
    if not (words := settings.words or _commonest(corpus, known, sentences)):
        return None
    by_year, by_word = Window.partitionBy("word", "year"), Window.partitionBy("word")
    uses = (
        sampled_uses(corpus, known, sentences, words)
        .withColumn("place", F.rank().over(by_year.orderBy("turn")))
        .where(F.col("place") <= min(settings.uses, _USES_A_YEAR))
        .withColumn("of_year", F.count("*").over(by_year))
        .where(F.col("of_year") >= settings.min_group_uses)
        .withColumn("has_two", F.min("doc_id").over(by_word) != F.max("doc_id").over(by_word))
    )
    encoded = encoded_uses(context, "word_drift", with_sentences(uses.where("has_two"), sentences))
    return None if encoded.isEmpty() else encoded.where(F.col("vector").isNotNull())


def _commonest(corpus: Corpus, known: DataFrame, sentences: DataFrame) -> list[str]:
    """The words that most documents use, so that nearly every later document can be measured on the same ones."""
    own = sentences.where(is_among(corpus.settings.items)).join(known, "doc_id", "left_semi")
    by_document = corpus.found_in(own, is_first_only=True).groupBy("word", "doc_id").count()
    counted = by_document.groupBy("word").agg(F.count("*").alias("documents"), F.sum("count").alias("sentences"))
    frequent = counted.where(F.col("sentences") >= corpus.settings.min_count)
    first = frequent.orderBy(F.desc("documents"), F.desc("sentences"), "word").take(corpus.settings.most_words)
    return [row.word for row in first]


def _senses(settings: WordDriftSettings, uses: pa.Table, previous: pa.Table) -> Iterator[Row]:
    if len(uses["doc_id"].unique()) < 2:
        return
    uses, previous = in_order(uses), previous.sort_by("cluster")
    vectors, documents = matrix(uses["vector"]), np.unique(uses["doc_id"].to_numpy(), return_inverse=True)[1]
    found = cluster(vectors, settings.clustering, settings.clusters, settings.seed)
    senses, earlier = senses_of(vectors, found.labels, documents), previous["cluster"].to_pylist()
    # A sense is last year's if that would have taken much the same uses.
    formerly = nearest(vectors, matrix(previous["centre"]))[0] if earlier else np.full(len(uses), -1)
    highest = max(previous["highest_number"].to_pylist(), default=0)
    numbers = continued(overlaps(found.labels, formerly, len(earlier)), earlier, highest, _LEAST_OVERLAP)
    members = uses.select(["doc_id", "year"]).append_column("is_unusual", [senses.is_unusual])
    shared = uses.select(["word", "model", "model_revision"]).slice(0, 1).to_pylist()[0]
    shared |= {"radius": senses.radius, "highest_number": max(highest, *numbers)}
    for place, (_, about) in enumerate(described(uses, found)):
        own = {"cluster": numbers[place], "members": members.filter(senses.labels == place).to_pylist()}
        yield shared | about | own | {"centre": senses.centres[place]}
