"""A row is one use of a chosen word, with its vector in that sentence. A sentence is encoded once for all its words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.encoding import Encode, encoded_uses, is_among
from finlake.jobs.job import Job
from finlake.models.model import Model
from finlake.models.roles import word_encoder
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.settings import Settings
from finlake.schemas.text import SENTENCES
from finlake.schemas.vectors import WORD_VECTORS
from finlake.udfs.text.words import WordFinder

_USE = (*WORD_VECTORS.pick("doc_id", "start_offset", "end_offset", "word", "sentence_offset"), *SENTENCES.pick("text"))


@dataclass(frozen=True)
class Params:
    model: Model
    words: tuple[str, ...]
    items: tuple[str, ...]


def word_vectors(sentences: DataFrame, params: Params, encode: Encode) -> DataFrame:
    chosen = sentences.where(is_among(params.items)).select("doc_id", "start_offset", "text")
    uses = flat_map(chosen, partial(_uses, WordFinder(params.words)), _USE)
    return encoded_uses(encode, params.model, uses).select(*WORD_VECTORS.names, REJECT_REASON.name)


def _uses(finder: WordFinder, sentence: Row) -> Iterator[Row]:
    offset = sentence["start_offset"]
    for word, start, end in finder.find(sentence["text"]):
        place = {"sentence_offset": offset, "start_offset": offset + start, "end_offset": offset + end}
        yield sentence | place | {"word": word}


def _params(settings: Settings) -> Params:
    chosen = settings.word_vectors
    model = word_encoder(chosen.model, chosen.revision, chosen.precision)
    return Params(model, tuple(sorted(set(chosen.words))), chosen.items)


JOB = Job(
    WORD_VECTORS,
    inputs=(SENTENCES,),
    unit="document",
    version=1,
    build=word_vectors,
    params=_params,
    lacks=lambda settings: None if settings.word_vectors.words else "word_vectors.words",
)
