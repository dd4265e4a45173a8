"""A row is one sentence of prose, with its place in the document's text."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.arrow import Row, flat_map
from finlake.jobs.job import Job
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS, SENTENCES
from finlake.udfs.document import Layout, Span
from finlake.udfs.text.sentences import laid_out_sentences, loose_sentences


def sentences(documents: DataFrame, sections: DataFrame) -> DataFrame:
    spans = (
        sections.where(F.col("is_preferred") & F.col("start_offset").isNotNull())
        .groupBy("doc_id")
        .agg(F.collect_list(F.struct("item", "topic", "start_offset", "end_offset")).alias("sections"))
    )
    # The spans are small, and sending them to the texts saves shuffling the texts.
    texts = documents.select("doc_id", "text", "table_spans").join(F.broadcast(spans), "doc_id", "left")
    return flat_map(texts, _sentences_of, [*SENTENCES.columns, REJECT_REASON])


def _sentences_of(document: Row) -> Iterator[Row]:
    text, tables = document["text"], Layout.of_row(document).tables
    whole: Row = {"item": None, "topic": None, "start_offset": 0, "end_offset": len(text)}
    taken: list[Span] = []
    for section in sorted(document["sections"] or [whole], key=_precedence):
        first, last = section["start_offset"], section["end_offset"]
        others = [span for span in taken if span[0] < last and first < span[1]]
        is_ready_text = document["table_spans"] is None
        for start, end in (
            loose_sentences(text, first, last) if is_ready_text else laid_out_sentences(text, first, last, tables)
        ):
            if not any(start < other_end and other_start < end for other_start, other_end in others):
                yield section | {
                    "doc_id": document["doc_id"],
                    "start_offset": start,
                    "end_offset": end,
                    "text": text[start:end],
                }
        taken.append((first, last))


def _precedence(section: Row) -> tuple[bool, int, str]:
    """Recovered and cross-referenced sections can overlap. A sentence then belongs to MD&A, or else the shorter."""
    return section["topic"] != "mdna", section["end_offset"] - section["start_offset"], section["item"]


JOB = Job(SENTENCES, inputs=(DOCUMENTS, SECTIONS), unit="document", version=1, build=sentences)
