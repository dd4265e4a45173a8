"""A row is one sentence of prose, with its place in the document's text."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.arrow import Row, flat_map
from finlake.jobs.job import Job
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS, SENTENCES
from finlake.udfs.text.sentences import laid_out_sentences, loose_sentences


def sentences(documents: DataFrame, sections: DataFrame) -> DataFrame:
    spans = sections.groupBy("doc_id").agg(
        F.collect_list(F.struct("item", "topic", "start_offset", "end_offset")).alias("sections")
    )
    # The spans are small, and sending them to the texts saves shuffling the texts.
    texts = documents.select("doc_id", "text", "table_spans").join(F.broadcast(spans), "doc_id", "left")
    return flat_map(texts, _sentences_of, [*SENTENCES.columns, REJECT_REASON])


def _sentences_of(document: Row) -> Iterator[Row]:
    text, tables = document["text"], document["table_spans"]
    whole = {"item": None, "topic": None, "start_offset": 0, "end_offset": len(text)}
    for section in document["sections"] or [whole]:
        bounds = section["start_offset"], section["end_offset"]
        if tables is None:
            spans = loose_sentences(text, *bounds)
        else:
            spans = list(laid_out_sentences(text, *bounds, [(t["start_offset"], t["end_offset"]) for t in tables]))
        for start, end in spans:
            yield section | {
                "doc_id": document["doc_id"],
                "start_offset": start,
                "end_offset": end,
                "text": text[start:end],
            }


JOB = Job(SENTENCES, inputs=(DOCUMENTS, SECTIONS), unit="document", version=1, build=sentences)
