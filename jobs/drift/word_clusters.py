"""A row is one cluster of a word's uses, with keywords and typical sentences (sections 3.3 and 3.4 of the paper)."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import encoded_only, encoded_uses, in_order, matrix
from finlake.jobs.drift.corpus import UNLESS_WORDS, described, shared_by
from finlake.jobs.job import Context, job
from finlake.schemas.drift import WORD_CLUSTERS
from finlake.schemas.settings import WordDriftSettings
from finlake.udfs.drift.clusters import cluster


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
    shared |= {"silhouette": found.silhouette, "method": settings.clustering}
    for place, (members, about) in enumerate(described(uses, found)):
        own = {
            "cluster": place + 1,
            "members": members.drop_columns("text").to_pylist(),
            "centre": found.centres[place],
        }
        yield shared | about | own
