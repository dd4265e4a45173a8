"""A row is one numeral of a sentence, with the entity that rules attach it to."""

from collections.abc import Iterator

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map_matching
from finlake.jobs.job import Context, job
from finlake.schemas.numerals import NUMERALS
from finlake.udfs.numerals import extraction
from finlake.udfs.numerals.attachment import entities


@job(NUMERALS, inputs=["sentences"], unit="document", version=2)
def numerals(sentences: DataFrame, context: Context) -> DataFrame:
    texts = sentences.select("doc_id", "item", "start_offset", "text")
    return flat_map_matching(texts, extraction.PREFILTER, _numerals, NUMERALS.columns)


def _numerals(sentence: Row) -> Iterator[Row]:
    text, offset = sentence["text"], sentence["start_offset"]
    found = extraction.numerals(text)
    for numeral, entity in zip(found, entities(text, found), strict=True):
        yield {
            "doc_id": sentence["doc_id"],
            "item": sentence["item"],
            "start_offset": offset + numeral.start,
            "end_offset": offset + numeral.end,
            "text": text[numeral.start : numeral.end],
            "value": numeral.value,
            "unit": numeral.unit,
            "scale": 10.0**numeral.exponent,
            "kind": numeral.kind,
            "entity": entity and text[entity[0] : entity[1]],
            "entity_start": entity and offset + entity[0],
            "entity_end": entity and offset + entity[1],
            "figure_start": offset + numeral.figure_start,
            "figure_end": offset + numeral.figure_end,
            "sentence_offset": offset,
        }
