"""A row is one use of a word, assigned to the nearest of the clusters that were fitted before it."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row
from finlake.jobs.common.encoding import encoded_only, is_among, matrix, rejects_among
from finlake.jobs.common.vintages import of_its_year
from finlake.jobs.drift.corpus import CORPUS_SETTINGS, Corpus
from finlake.jobs.drift.senses import by_word, dated, words_in
from finlake.jobs.job import Context, Input, OnRequest, job
from finlake.schemas.drift import WORD_SENSES
from finlake.udfs.drift.clusters import nearest


@job(
    WORD_SENSES,
    inputs=[
        *("documents", "sentences", Input("word_clusters", when="word_drift.cutoff")),
        of_its_year("sense_clusters", when="word_drift.has_vintages"),
    ],
    unit="document",
    settings=CORPUS_SETTINGS,
    models=["word_drift"],
    on_request=OnRequest(unless=("word_drift.words", "word_drift.cutoff"), or_for="sense_clusters"),
)
def word_senses(
    documents: DataFrame, sentences: DataFrame, word_clusters: DataFrame, sense_clusters: DataFrame, context: Context
) -> DataFrame:
    corpus, clusters = Corpus(context.settings.word_drift), sense_clusters
    own = dated(corpus, documents)
    if corpus.settings.cutoff:
        own, clusters = own.where(~corpus.is_known()), word_clusters.withColumn("vintage", F.year("cutoff") + 1)
    texts = sentences.where(is_among(corpus.settings.items)).join(own, "doc_id", "left_semi")
    uses = corpus.found_in(texts, picked=words_in(clusters)).join(own, "doc_id", "inner")
    centres = clusters.select("word", "cluster", "centre", "vintage", "cutoff", "known_at")
    return by_word(context, uses, sentences, centres, _assigned, WORD_SENSES.columns)


def _assigned(uses: pa.Table, clusters: pa.Table) -> Iterator[Row]:
    yield from rejects_among(uses)
    if uses := encoded_only(uses):
        clusters = clusters.sort_by("cluster")
        places, distances = nearest(matrix(uses["vector"]), matrix(clusters["centre"]))
        numbers = clusters["cluster"].take(places).to_pylist()
        for use, number, distance in zip(uses.drop_columns("vector").to_pylist(), numbers, distances, strict=True):
            yield use | {"cluster": number, "distance": distance}
