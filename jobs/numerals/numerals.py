"""A row is one numeral of a sentence, with the entity that rules attach it to."""

from collections.abc import Iterator

from pyspark.sql import DataFrame

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Context, job
from finlake.schemas.numerals import NUMERALS
from finlake.udfs.numerals import extraction
from finlake.udfs.numerals.attachment import entities


@job(NUMERALS, inputs=["sentences"], unit="document")
def numerals(sentences: DataFrame, context: Context) -> DataFrame:
    return flat_map(sentences.select("doc_id", "item", "start_offset", "text"), _numerals, NUMERALS.columns)


def _numerals(sentence: Row) -> Iterator[Row]:
    text, offset = sentence["text"], sentence["start_offset"]
    found = extraction.numerals(text)
    for numeral, span in zip(found, entities(text, found) if found else [], strict=True):
        entity = span and {
            "entity": text[slice(*span)],
            "entity_start": offset + span[0],
            "entity_end": offset + span[1],
        }
        yield (
            sentence
            | (entity or {})
            | {
                "start_offset": offset + numeral.start,
                "end_offset": offset + numeral.end,
                "text": text[numeral.start : numeral.end],
                "value": numeral.value,
                "unit": numeral.unit,
                "scale": 10.0**numeral.exponent,
                "kind": numeral.kind,
                "figure_start": offset + numeral.figure_start,
                "figure_end": offset + numeral.figure_end,
                "sentence_offset": offset,
            }
        )
