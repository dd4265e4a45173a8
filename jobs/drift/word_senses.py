"""A row is one use of a word after the cut-off, assigned to a cluster that was fitted before it."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import encoded_only, encoded_uses, is_among, matrix, rejects_among, with_sentences
from finlake.jobs.drift.corpus import CORPUS_SETTINGS, Corpus
from finlake.jobs.job import Context, OnRequest, job
from finlake.runtime.progress import log
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.drift import WORD_SENSES
from finlake.udfs.drift.clusters import nearest

_PARTS = 32
"""A common word's uses in a batch of documents are assigned in this many parts, to bound the memory."""


@job(
    WORD_SENSES,
    inputs=["documents", "sentences", "word_clusters"],
    unit="document",
    settings=CORPUS_SETTINGS,
    models=["word_drift"],
    on_request=OnRequest(unless=("word_drift.words", "word_drift.cutoff")),
)
def word_senses(documents: DataFrame, sentences: DataFrame, word_clusters: DataFrame, context: Context) -> DataFrame:
    corpus = Corpus(context.settings.word_drift)
    if not corpus.settings.cutoff:  # a skipped table would keep rows for clusters that are gone, so it is emptied
        log.warning("word_senses is empty without word_drift.cutoff, as no document comes after the fit")
    later = corpus.covered(documents).where(~corpus.is_known())
    found = corpus.found_in(sentences.where(is_among(corpus.settings.items)).join(later, "doc_id", "left_semi"))
    clustered = with_sentences(found.join(word_clusters, "word", "left_semi"), sentences)
    uses = encoded_uses(context, "word_drift", clustered).withColumn("part", F.pmod(F.hash("doc_id"), F.lit(_PARTS)))
    parts = F.explode(F.sequence(F.lit(0), F.lit(_PARTS - 1))).alias("part")
    centres = word_clusters.select("word", parts, "cluster", "centre", "cutoff")
    return per_group(["word", "part"], _assigned, (*WORD_SENSES.columns, REJECT_REASON), uses.drop("text"), centres)


def _assigned(uses: pa.Table, clusters: pa.Table) -> Iterator[Row]:
    yield from rejects_among(uses)
    if uses := encoded_only(uses):
        clusters = clusters.sort_by("cluster")
        numbers, distances = nearest(matrix(uses["vector"]), matrix(clusters["centre"]))
        for use, number, distance in zip(uses.drop_columns("vector").to_pylist(), numbers, distances, strict=True):
            yield use | {"cluster": number + 1, "distance": distance, "cutoff": clusters["cutoff"][0].as_py()}
