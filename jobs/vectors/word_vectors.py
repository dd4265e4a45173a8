"""A row is one use of a chosen word, with its vector in that sentence. A sentence is encoded once for all its words."""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.encoding import encoded_uses, is_among
from finlake.jobs.job import Context, job
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.text import SENTENCES
from finlake.schemas.vectors import WORD_VECTORS
from finlake.udfs.text.words import WordFinder

_USE = (*WORD_VECTORS.pick("doc_id", "start_offset", "end_offset", "word", "sentence_offset"), *SENTENCES.pick("text"))


@job(
    WORD_VECTORS,
    inputs=["sentences"],
    unit="document",
    settings=["word_vectors"],
    models=["word_vectors"],
    requires="word_vectors.words",
)
def word_vectors(sentences: DataFrame, context: Context) -> DataFrame:
    words, items = context.settings.word_vectors.words, context.settings.word_vectors.items
    texts = sentences.where(is_among(items)).select("doc_id", "start_offset", "text")
    uses = flat_map(texts, partial(_uses, WordFinder(tuple(sorted(set(words))))), _USE)
    return encoded_uses(context, "word_vectors", uses).select(*WORD_VECTORS.names, REJECT_REASON.name)


def _uses(finder: WordFinder, sentence: Row) -> Iterator[Row]:
    offset = sentence["start_offset"]
    for word, start, end in finder.find(sentence["text"]):
        place = {"sentence_offset": offset, "start_offset": offset + start, "end_offset": offset + end}
        yield sentence | place | {"word": word}
