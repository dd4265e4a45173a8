"""The sentences and words that the jobs of word drift study."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.companies import company_key
from finlake.jobs.common.encoding import is_among
from finlake.jobs.common.fitting import is_available_by
from finlake.jobs.job import OnRequest
from finlake.schemas import table
from finlake.schemas.drift import WORD_USES
from finlake.schemas.settings import Settings
from finlake.udfs.text.words import WordFinder, content_words

CORPUS_SETTINGS = tuple(f"word_drift.{name}" for name in ("words", "plurals", "items", "kinds", "cutoff", "seed"))
UNLESS_WORDS = OnRequest(unless=("word_drift.words",))
"""A whole vocabulary is too costly to begin unasked."""
_PLACE = WORD_USES.pick("word", "start_offset", "end_offset")
_FOUND = table.Column("found", table.array_of(table.struct(_PLACE, lenient=True)), "")


@dataclass(frozen=True)
class Corpus:
    words: tuple[str, ...]
    with_plurals: bool
    items: tuple[str, ...]
    kinds: tuple[str, ...]
    cutoff: date | None
    seed: int

    def covered(self, documents: DataFrame) -> DataFrame:
        return documents.where(F.col("kind").isin(*self.kinds)) if self.kinds else documents

    def is_known(self) -> Column:
        """Whether a document was available by the cut-off. NULL if it has no date."""
        return is_available_by(self.cutoff)

    def uses(self, documents: DataFrame, sentences: DataFrame) -> DataFrame:
        """Each word's first use in each sentence, with a `draw` from 0 to 1 that the sentence's words share.

        Of the sentences that a company repeats, figures aside, one is drawn. To keep the earliest would give the
        first year all the boilerplate, and pass that off as drift.
        """
        owners = self.covered(documents).where(self.is_known()).select("doc_id", company_key().alias("owner"))
        draw = F.pmod(F.xxhash64(F.lit(self.seed), "doc_id", "sentence_offset"), F.lit(1 << 53)) / (1 << 53)
        wording = F.xxhash64(F.trim(F.regexp_replace(F.lower("text"), r"\P{L}+", " "))).alias("wording")
        # Another hash than the draw's, or sentences with many copies would get the lowest draws.
        turn = F.xxhash64("doc_id", "start_offset", F.lit(self.seed), F.lit("copy"))
        once = (
            sentences.where(is_among(self.items))
            .join(owners, "doc_id", "inner")
            .groupBy("owner", wording)
            .agg(F.min(F.struct(turn, "doc_id", "start_offset", "text")).alias("kept"))
            .select("kept.doc_id", "kept.start_offset", "kept.text")
        )
        return self.found_in(once, is_first_only=True).withColumn("draw", draw)

    def found_in(self, sentences: DataFrame, is_first_only: bool = False) -> DataFrame:
        """The uses of the named words, or else of all but stop words."""
        find = WordFinder(self.words, self.with_plurals).find if self.words else content_words
        columns = (*WORD_USES.pick("doc_id", "sentence_offset"), _FOUND)
        found = flat_map(
            sentences.select("doc_id", "start_offset", "text"), partial(_places, find, is_first_only), columns
        )
        return found.select("doc_id", "sentence_offset", F.inline("found"))


def corpus_of(settings: Settings) -> Corpus:
    chosen = settings.word_drift
    words, items, kinds = (tuple(sorted(set(each))) for each in (chosen.words, chosen.items, chosen.kinds))
    return Corpus(words, chosen.plurals, items, kinds, chosen.cutoff, chosen.seed)


def _places(find: Callable[[str], Iterator[tuple[str, int, int]]], is_first_only: bool, sentence: Row) -> Iterator[Row]:
    offset = sentence["start_offset"]
    found = [(word, offset + start, offset + end) for word, start, end in find(sentence["text"])]
    if is_first_only:
        found = list({use[0]: use for use in reversed(found)}.values())
    if found:
        yield {"doc_id": sentence["doc_id"], "sentence_offset": offset, "found": found}
