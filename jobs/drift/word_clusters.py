"""A row is one cluster of a word's uses, with what helps to read it (sections 3.3 and 3.4 of the paper)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from finlake.errors import UsageError
from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import Encode, encoded_uses
from finlake.jobs.drift import samples
from finlake.jobs.drift.corpus import is_unasked
from finlake.jobs.job import Job
from finlake.models.model import Model
from finlake.schemas.drift import WORD_CLUSTERS, WORD_SCREEN, WORD_USES
from finlake.schemas.settings import Settings
from finlake.udfs.drift.clusters import cluster, keywords

_CENTRAL = 3


@dataclass(frozen=True)
class Params:
    model: Model
    method: str
    count: int | None
    seed: int


def word_clusters(word_uses: DataFrame, word_screen: DataFrame, params: Params, encode: Encode) -> DataFrame:
    selected = word_uses.join(word_screen.where("is_selected"), "word", "left_semi").drop("labels")
    uses = encoded_uses(encode, params.model, selected)
    return per_group(["word"], partial(_clusters, params), WORD_CLUSTERS.columns, uses)


def _clusters(params: Params, uses: pa.Table) -> Iterator[Row]:
    uses = samples.in_order(samples.encoded_only(uses))
    shared = samples.shared_by(uses)
    found = cluster(samples.matrix(uses["vector"]), params.method, params.count, params.seed)
    central, places = np.argsort(found.distances, kind="stable"), uses.select(["doc_id", "start_offset", "text"])
    members = [places.take(central[found.labels[central] == number]) for number in range(len(found.centres))]
    texts = [each["text"].to_pylist() for each in members]
    for number, words in enumerate(keywords(texts, shared["word"])):
        yield shared | {
            "cluster": number + 1,
            "uses": len(texts[number]),
            "share": len(texts[number]) / len(uses),
            "keywords": words,
            "central_sentences": list(dict.fromkeys(texts[number]))[:_CENTRAL],
            "silhouette": found.silhouette,
            "method": params.method,
            "members": members[number].drop_columns("text").to_pylist(),
            "centre": found.centres[number],
        }


def _params(settings: Settings) -> Params:
    chosen = settings.word_drift
    if chosen.clusters and chosen.clustering == "affinity":
        raise UsageError("affinity propagation finds its own number of clusters; unset word_drift.clusters")
    return Params(samples.drift_model(settings), chosen.clustering, chosen.clusters, chosen.seed)


JOB = Job(
    WORD_CLUSTERS,
    inputs=(WORD_USES, WORD_SCREEN),
    unit="table",
    version=1,
    build=word_clusters,
    params=_params,
    is_on_request=is_unasked,
)
