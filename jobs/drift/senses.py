"""What the jobs share that sort uses into a vintage's senses."""

from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import encoded_uses, is_among, with_sentences
from finlake.jobs.common.vintages import with_vintage
from finlake.jobs.common.years import year_of
from finlake.jobs.drift.corpus import Corpus
from finlake.jobs.job import Context
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.table import Column
from finlake.udfs.drift.senses import UNUSUAL

_USES_PER_DOCUMENT = 10
_PARTS = 8
"""A common word's uses in a batch of documents are assigned in this many parts, to bound the memory."""


def dated(corpus: Corpus, documents: DataFrame) -> DataFrame:
    return corpus.covered(documents).select("doc_id", "available_at", year_of())


def sampled_uses(corpus: Corpus, documents: DataFrame, sentences: DataFrame, words: Sequence[str]) -> DataFrame:
    """A few uses of each word from each of the `dated` documents. Words draw sentences alike, and so share them."""
    own = sentences.where(is_among(corpus.settings.items)).join(documents, "doc_id", "left_semi")
    draw = F.xxhash64("doc_id", "sentence_offset", F.lit(corpus.settings.seed))
    place = F.row_number().over(Window.partitionBy("doc_id", "word").orderBy(draw))
    found = corpus.found_in(own, is_first_only=True, picked=words).withColumn("place", place)
    return found.where(F.col("place") <= _USES_PER_DOCUMENT).drop("place").join(documents, "doc_id", "inner")


def words_in(clusters: DataFrame) -> list[str]:
    return sorted(row.word for row in clusters.select("word").distinct().collect())


def by_word(
    context: Context,
    uses: DataFrame,
    sentences: DataFrame,
    clusters: DataFrame,
    assign: Callable[[pa.Table, pa.Table], Iterable[Row]],
    columns: Sequence[Column],
) -> DataFrame:
    """Encode the uses of `dated` documents, and give `assign` those of one word with that word's clusters for them."""
    fitted = clusters.select("word", "vintage", "cutoff", "known_at").distinct()
    encoded = encoded_uses(context, "word_drift", with_sentences(with_vintage(uses, fitted, "word"), sentences))
    encoded = encoded.drop("text").withColumn("part", F.pmod(F.hash("doc_id"), F.lit(_PARTS)))
    copies = clusters.withColumn("part", F.explode(F.sequence(F.lit(0), F.lit(_PARTS - 1))))
    return per_group(["word", "vintage", "part"], assign, (*columns, REJECT_REASON), encoded, copies)


def earlier_uses(clusters: pa.Table) -> dict[int | None, list[tuple[str, int]]]:
    """For each year that one word's `sense_clusters` learnt from, the `doc_id` and the sense of each use."""
    found: dict[int | None, list[tuple[str, int]]] = {}
    for cluster in clusters.select(["cluster", "members"]).sort_by("cluster").to_pylist():
        for use in cluster["members"]:
            found.setdefault(use["year"], []).append(
                (use["doc_id"], UNUSUAL if use["is_unusual"] else cluster["cluster"])
            )
    return found
