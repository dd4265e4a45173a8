"""The uses of words that the jobs of word drift study: finding them, and working on one word's sample of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.companies import company_key
from finlake.jobs.common.encoding import in_order, is_among
from finlake.jobs.common.fitting import is_available_by
from finlake.jobs.job import OnRequest
from finlake.schemas import table
from finlake.schemas.drift import WORD_USES
from finlake.schemas.settings import WordDriftSettings
from finlake.udfs.drift.clusters import Clustering, keywords
from finlake.udfs.drift.divergence import Divergence, divergence
from finlake.udfs.drift.groups import Groups, dimensions_of, generator
from finlake.udfs.text.words import WordFinder, content_words

CORPUS_SETTINGS = (
    "word_drift.words",
    "word_drift.plurals",
    "word_drift.items",
    "word_drift.kinds",
    "word_drift.cutoff",
    "word_drift.seed",
)
UNLESS_WORDS = OnRequest(unless=("word_drift.words",), or_for="sense_clusters")
"""These tables read all history on every change. Words that are named for `drift_jsd` must not begin them."""
_CENTRAL_SENTENCES = 3
_USE_COLUMNS = WORD_USES.pick("word", "start_offset", "end_offset")
_FOUND = table.Column("found", table.array_of(table.struct(_USE_COLUMNS, lenient=True)), "")
TEST_SETTINGS = ("word_drift.min_group_uses", "word_drift.permutations", "word_drift.seed")


@dataclass(frozen=True)
class Corpus:
    settings: WordDriftSettings

    def covered(self, documents: DataFrame) -> DataFrame:
        return documents.where(F.col("kind").isin(*self.settings.kinds)) if self.settings.kinds else documents

    def is_known(self) -> Column:
        """Whether a document was available by the cut-off. NULL if it has no date."""
        return is_available_by(self.settings.cutoff)

    def uses(self, documents: DataFrame, sentences: DataFrame) -> DataFrame:
        """Each word's first use in each sentence, with a random `draw` from 0 to 1 that is fixed per sentence.

        If a company repeats a sentence, ignoring figures, one random copy is kept. Keeping the earliest would give the
        first year all the boilerplate, which would look like drift.
        """
        owners = self.covered(documents).where(self.is_known()).select("doc_id", company_key().alias("owner"))
        draw = F.pmod(F.xxhash64(F.lit(self.settings.seed), "doc_id", "sentence_offset"), F.lit(1 << 53)) / (1 << 53)
        wording = F.xxhash64(F.trim(F.regexp_replace(F.lower("text"), r"\P{L}+", " "))).alias("wording")
        # This hash must differ from `draw`, or sentences with many copies would get the lowest draws.
        turn = F.xxhash64("doc_id", "start_offset", F.lit(self.settings.seed), F.lit("copy"))
        once = (
            sentences.where(is_among(self.settings.items))
            .join(owners, "doc_id", "inner")
            .groupBy("owner", wording)
            .agg(F.min(F.struct(turn, "doc_id", "start_offset", "text")).alias("kept"))
            .select("kept.doc_id", "kept.start_offset", "kept.text")
        )
        return self.found_in(once, is_first_only=True).withColumn("draw", draw)

    def found_in(
        self, sentences: DataFrame, is_first_only: bool = False, picked: Sequence[str] | None = None
    ) -> DataFrame:
        """The uses of the named words in these sentences, or else of those `picked`, or of all but stop words."""
        words = tuple(sorted(set(self.settings.words or picked or ())))
        find = WordFinder(words, self.settings.plurals and bool(self.settings.words)).find if words else content_words
        sentences = sentences if picked is None or picked else sentences.limit(0)
        columns = (*WORD_USES.pick("doc_id", "sentence_offset"), _FOUND)
        found = flat_map(
            sentences.select("doc_id", "start_offset", "text"), partial(_uses_in_sentence, find, is_first_only), columns
        )
        return found.select("doc_id", "sentence_offset", F.inline("found"))


def _uses_in_sentence(
    find: Callable[[str], Iterator[tuple[str, int, int]]], is_first_only: bool, sentence: Row
) -> Iterator[Row]:
    offset = sentence["start_offset"]
    found = [(word, offset + start, offset + end) for word, start, end in find(sentence["text"])]
    if is_first_only:
        found = list({use[0]: use for use in reversed(found)}.values())
    if found:
        yield {"doc_id": sentence["doc_id"], "sentence_offset": offset, "found": found}


def shared_by(uses: pa.Table) -> Row:
    """The columns that are the same for all of one word's encoded uses."""
    row: Row = uses.select(["word", "cutoff", "model", "model_revision", "known_at"]).slice(0, 1).to_pylist()[0]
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


def with_q_values(tests: DataFrame, within: str) -> DataFrame:
    """Add Benjamini and Hochberg's `q_value`, computed among the rows that have a p-value and agree `within`."""
    family = Window.partitionBy(within, F.col("p_value").isNull())
    bounded = tests.withColumn("bound", F.col("p_value") / F.cume_dist().over(family.orderBy("p_value")))
    return bounded.withColumn("q_value", F.min("bound").over(family.orderBy(F.desc("p_value")))).drop("bound")


def described(uses: pa.Table, found: Clustering) -> Iterator[tuple[pa.Table, Row]]:
    """For each of one word's clusters, its uses from the most central on, and the columns that describe it."""
    central, places = np.argsort(found.distances, kind="stable"), uses.select(["doc_id", "start_offset", "text"])
    members = [places.take(central[found.labels[central] == number]) for number in range(len(found.centres))]
    texts = [each["text"].to_pylist() for each in members]
    for own, sentences, words in zip(members, texts, keywords(texts, uses["word"][0].as_py()), strict=True):
        about = {"uses": len(own), "share": len(own) / len(uses), "keywords": words}
        yield own, about | {"central_sentences": list(dict.fromkeys(sentences))[:_CENTRAL_SENTENCES]}
