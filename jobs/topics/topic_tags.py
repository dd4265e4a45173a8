"""A row is the probability of one topic for one text: the product of the classifiers on its path down the tree."""

from collections.abc import Iterator
from functools import lru_cache, partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import matrix
from finlake.jobs.common.fitting import model_rows
from finlake.jobs.job import Context, Input, job
from finlake.jobs.topics.topic_texts import ENCODER, topic_texts, with_openings
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.topics import TOPIC_TAGS
from finlake.store.paths import AnyPath, local_copy
from finlake.udfs.topics.tagger import Tagger

_GROUPS_PER_BATCH = 16
_load = lru_cache(maxsize=1)(Tagger.load)


@job(
    TOPIC_TAGS,
    inputs=["documents", Input("sections", when="topics.items"), "topic_model"],
    unit="document",
    settings=["topics"],
    models=[ENCODER],
)
def topic_tags(documents: DataFrame, sections: DataFrame, topic_model: DataFrame, context: Context) -> DataFrame:
    if not (fitted := topic_model.first()):
        return model_rows(context, TOPIC_TAGS, [])
    texts = with_openings(context, topic_texts(documents, sections, context.settings.topics))
    grouped = texts.withColumn("group", F.pmod(F.xxhash64("doc_id"), F.lit(_GROUPS_PER_BATCH)))
    return per_group(
        ["group"],
        partial(_tags, context.fitted_models / fitted["fingerprint"]),
        [*TOPIC_TAGS.columns, REJECT_REASON],
        grouped,
    )


def _tags(folder: AnyPath, rows: pa.Table) -> Iterator[Row]:
    reasons = rows[REJECT_REASON.name]
    yield from rows.filter(reasons.is_valid()).select(["doc_id", "item", REJECT_REASON.name]).to_pylist()
    if not len(rows := rows.filter(reasons.is_null())):
        return
    tagger, vectors = _load(local_copy(folder)), matrix(rows["vector"]) if "vector" in rows.column_names else None
    labels = [{"label": label, "level": tagger.tree.level(node)} for node, label in enumerate(tagger.tree.labels)]
    found = tagger.probabilities(rows["body"].to_pylist(), vectors).tolist()
    for text, probabilities in zip(rows.select(["doc_id", "item"]).to_pylist(), found, strict=True):
        for label, probability in zip(labels, probabilities, strict=True):
            tag = {"probability": probability, "is_tagged": probability > 0.5, "fingerprint": folder.name}
            yield text | label | tag
