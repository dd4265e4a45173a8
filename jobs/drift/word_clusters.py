"""A row is one cluster of a word's uses, with keywords and typical sentences (sections 3.3 and 3.4 of the paper)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import encoded_only, encoded_uses, in_order, matrix
from finlake.jobs.drift.corpus import UNLESS_WORDS, shared_by
from finlake.jobs.job import Context, job
from finlake.schemas.drift import WORD_CLUSTERS
from finlake.schemas.settings import WordDriftSettings
from finlake.udfs.drift.clusters import cluster, keywords

_CENTRAL_SENTENCES = 3


@job(
    WORD_CLUSTERS,
    inputs=["word_uses", "word_screen"],
    unit="table",
    settings=["word_drift.clustering", "word_drift.clusters", "word_drift.seed"],
    models=["word_drift"],
    on_request=UNLESS_WORDS,
)
def word_clusters(word_uses: DataFrame, word_screen: DataFrame, context: Context) -> DataFrame:
    selected = word_uses.join(word_screen.where("is_selected"), "word", "left_semi").drop("labels")
    uses = encoded_uses(context, "word_drift", selected)
    return per_group(["word"], partial(_clusters, context.settings.word_drift), WORD_CLUSTERS.columns, uses)


def _clusters(settings: WordDriftSettings, uses: pa.Table) -> Iterator[Row]:
    uses = in_order(encoded_only(uses))
    shared = shared_by(uses)
    found = cluster(matrix(uses["vector"]), settings.clustering, settings.clusters, settings.seed)
    central, places = np.argsort(found.distances, kind="stable"), uses.select(["doc_id", "start_offset", "text"])
    members = [places.take(central[found.labels[central] == number]) for number in range(len(found.centres))]
    texts = [each["text"].to_pylist() for each in members]
    for number, words in enumerate(keywords(texts, shared["word"])):
        yield shared | {
            "cluster": number + 1,
            "uses": len(texts[number]),
            "share": len(texts[number]) / len(uses),
            "keywords": words,
            "central_sentences": list(dict.fromkeys(texts[number]))[:_CENTRAL_SENTENCES],
            "silhouette": found.silhouette,
            "method": settings.clustering,
            "members": members[number].drop_columns("text").to_pylist(),
            "centre": found.centres[number],
        }
