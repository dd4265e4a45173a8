"""Helpers for the sampled uses of one word. The jobs of word drift handle one word at a time, in an executor."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row
from finlake.jobs.common.encoding import in_order
from finlake.schemas.settings import WordDriftSettings
from finlake.udfs.drift.divergence import Divergence, divergence
from finlake.udfs.drift.groups import Groups, dimensions_of, generator

TEST_SETTINGS = ("word_drift.min_group_uses", "word_drift.permutations", "word_drift.seed")


def shared_by(uses: pa.Table) -> Row:
    """The columns that are the same for all of one word's encoded uses."""
    row: Row = uses.select(["word", "cutoff", "model", "model_revision"]).slice(0, 1).to_pylist()[0]
    return row


def groups_by_dimension(uses: pa.Table, settings: WordDriftSettings) -> dict[str, Groups]:
    return dimensions_of(
        list(map(dict, uses["labels"].to_pylist())), uses["doc_id"].to_pylist(), settings.min_group_uses
    )


def clustered_uses(word_uses: DataFrame, word_clusters: DataFrame) -> DataFrame:
    members = word_clusters.select("word", "cluster", F.inline("members"))
    return members.join(word_uses.drop("text"), ["word", "doc_id", "start_offset"], "inner")


def divergences(
    uses: pa.Table, settings: WordDriftSettings, permutations: int
) -> Iterator[tuple[Row, Groups, Divergence]]:
    """Yield each dimension's divergence, from one word's `clustered_uses`. A word with one cluster yields none."""
    uses, word = in_order(uses), uses["word"][0].as_py()
    clusters = uses["cluster"].to_numpy() - 1
    for name, groups in groups_by_dimension(uses, settings).items() if clusters.any() else ():
        found = divergence(groups, clusters, permutations, generator(settings.seed, word, name))
        yield {"word": word, "dimension": name}, groups, found
