"""A row is how one document uses a word, against the year before. `features` has the mean over its words."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row
from finlake.jobs.common.encoding import encoded_only, in_order, matrix, rejects_among
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.common.vintages import is_known_in_time, of_its_year, with_vintage
from finlake.jobs.common.years import year_of
from finlake.jobs.drift.corpus import CORPUS_SETTINGS, Corpus
from finlake.jobs.drift.senses import by_word, dated, earlier_uses, sampled_uses, words_in
from finlake.jobs.job import Context, OnRequest, feature_columns, job
from finlake.schemas.senses import DOCUMENT_SENSES, DRIFT_FEATURES
from finlake.udfs.drift.clusters import nearest
from finlake.udfs.drift.senses import UNUSUAL, departure


@job(
    DOCUMENT_SENSES,
    inputs=["documents", "sentences", of_its_year("sense_clusters")],
    unit="document",
    settings=CORPUS_SETTINGS,
    models=["word_drift"],
    on_request=OnRequest(),
)
def document_senses(
    documents: DataFrame, sentences: DataFrame, sense_clusters: DataFrame, context: Context
) -> DataFrame:
    corpus = Corpus(context.settings.word_drift)
    uses = sampled_uses(corpus, dated(corpus, documents), sentences, words_in(sense_clusters))
    return by_word(context, uses, sentences, sense_clusters, _compared, DOCUMENT_SENSES.columns)


def _compared(uses: pa.Table, clusters: pa.Table) -> Iterator[Row]:
    yield from rejects_among(uses)
    if not len(uses := in_order(encoded_only(uses))):
        return
    clusters, by_year = clusters.sort_by("cluster"), earlier_uses(clusters)
    places, distances = nearest(matrix(uses["vector"]), matrix(clusters["centre"]))
    senses = np.where(distances > clusters["radius"][0].as_py(), UNUSUAL, clusters["cluster"].to_numpy()[places])
    last_year = max(by_year, key=lambda year: year or 0)
    before = np.array([sense for _, sense in by_year[last_year]])
    starts = np.sort(np.unique(uses["doc_id"].to_numpy(), return_index=True)[1])
    rows = uses.select(["doc_id", "word", "vintage", "known_at"]).take(starts).to_pylist()
    for row, own in zip(rows, np.split(senses, starts[1:]), strict=True):
        measures = dict(zip(("jsd", "jsd_corrected"), departure(own, before), strict=True))
        yield row | measures | {"uses": len(own), "clusters": own.tolist(), "earlier_year": last_year}


@feature_columns(DRIFT_FEATURES, inputs=["documents", of_its_year("sense_clusters"), "document_senses"], position=75)
def drift_features(
    documents: DataFrame, sense_clusters: DataFrame, document_senses: DataFrame, context: Context
) -> DataFrame:
    own = context.only_due(documents).select("doc_id", "available_at", year_of())
    fitted = with_vintage(own, sense_clusters.select("vintage", "cutoff", "known_at").distinct())
    uses = document_senses.drop("known_at", "vintage")
    means = (
        fitted.where(is_known_in_time())
        .join(uses, "doc_id", "left")
        .groupBy("doc_id")
        .agg(
            *(
                F.try_divide(exact_sum(F.col(name) * F.col("uses")), F.sum("uses")).alias(f"drift_{name}")
                for name in ("jsd", "jsd_corrected")
            ),
            F.lit(True).alias("has_senses"),
        )
    )
    reason = (
        F.when(F.col("available_at").isNull(), "no_date")
        .when(F.col("has_senses").isNull(), "warm_up")
        .when(F.col("drift_jsd").isNull(), "no_words")
    )
    return own.join(means, "doc_id", "left").withColumn("drift_reason", reason)
