"""A row is one Item of a 10-K or 10-Q, or a section that arrived ready-made."""

from collections.abc import Iterator

from pyspark.sql import DataFrame

from finlake.jobs.arrow import Row, flat_map
from finlake.jobs.job import Job
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.udfs.edgar.forms import items_of, topic_of
from finlake.udfs.edgar.items import Section, find_sections
from finlake.udfs.edgar.status import section_status


def sections(documents: DataFrame) -> DataFrame:
    needed = documents.select("doc_id", "form", "text", "given_sections")
    return flat_map(needed, _sections_of, [*SECTIONS.columns, REJECT_REASON])


def _sections_of(document: Row) -> Iterator[Row]:
    text, form = document["text"], document["form"]
    given = [Section(*section.values()) for section in document["given_sections"] or []]
    for section in given or find_sections(text, items_of(form)):
        body = text[section.start : section.end]
        yield {
            "doc_id": document["doc_id"],
            "item": section.item,
            "topic": topic_of(form, section.item),
            "origin": "filed",
            "status": section_status(body),
            "start_offset": section.start,
            "end_offset": section.end,
            "text": body,
        }


JOB = Job(SECTIONS, inputs=(DOCUMENTS,), unit="document", version=1, build=sections)
