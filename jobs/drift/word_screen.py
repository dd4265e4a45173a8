"""A row is how far apart a word's vectors lie between the groups of one dimension (section 3.2 of the paper).

Every word is tested, not only those selected for clustering: among those, small p-values are common by chance.
"""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import encoded_only, encoded_uses, in_order, matrix, rejects_among
from finlake.jobs.drift.corpus import TEST_SETTINGS, UNLESS_WORDS, groups_by_dimension, shared_by
from finlake.jobs.job import Context, job
from finlake.schemas.columns import DOC_ID, REJECT_REASON
from finlake.schemas.drift import WORD_SCREEN
from finlake.schemas.settings import WordDriftSettings
from finlake.udfs.drift.distances import components, distances, p_value
from finlake.udfs.drift.groups import generator, unit_rows


@job(
    WORD_SCREEN,
    inputs=["word_uses"],
    unit="table",
    settings=[*TEST_SETTINGS, "word_drift.words", "word_drift.share"],
    models=["word_drift"],
    on_request=UNLESS_WORDS,
)
def word_screen(word_uses: DataFrame, context: Context) -> DataFrame:
    share = 1 if context.settings.word_drift.words else context.settings.word_drift.share
    uses = encoded_uses(context, "word_drift", word_uses).drop("text")
    columns = (*WORD_SCREEN.columns, DOC_ID, REJECT_REASON)
    measured = per_group(["word"], partial(_measured, context.settings.word_drift), columns, uses)
    dimension = Window.partitionBy("dimension")
    ahead = F.row_number().over(dimension.orderBy(F.desc("variation"), "word")) - 1
    return measured.withColumn("is_selected", ahead / F.count("*").over(dimension) < share)


def _measured(settings: WordDriftSettings, uses: pa.Table) -> Iterator[Row]:
    yield from rejects_among(uses)
    uses = in_order(encoded_only(uses))
    if not (dimensions := groups_by_dimension(uses, settings)):
        return
    shared = shared_by(uses)
    vectors = matrix(uses["vector"])
    leading, shared["mean_vector"] = components(vectors), unit_rows(vectors).mean(0)
    for name, groups in dimensions.items():
        apart = distances(groups, vectors)
        by_group = (groups.uses, groups.documents, apart.apd, apart.shift, apart.departure)
        yield shared | {
            "dimension": name,
            "apd": apart.apd.mean(),
            "shift": apart.shift.mean(),
            "variation": apart.variation.mean(),
            "p_value": p_value(groups, leading, settings.permutations, generator(settings.seed, shared["word"], name)),
            "by_group": list(zip(groups.names, *by_group, strict=True)),
        }
