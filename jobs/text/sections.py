"""A row is one Item of a 10-K or 10-Q, one main section of a prospectus, or a section that arrived ready-made."""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from finlake.jobs.arrow import Row, flat_map
from finlake.jobs.job import Job
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.udfs.document import Layout
from finlake.udfs.edgar.forms import topic_of
from finlake.udfs.sections.items import Method, find_items
from finlake.udfs.sections.prospectus import find_main_sections
from finlake.udfs.sections.section import Section
from finlake.udfs.sections.status import section_status


def sections(documents: DataFrame, params: Method) -> DataFrame:
    needed = documents.select("doc_id", "kind", "form", "filing_year", "text", "given_sections", *Layout().columns())
    return flat_map(needed, partial(_rows_of, params), [*SECTIONS.columns, REJECT_REASON])


def _rows_of(method: Method, document: Row) -> Iterator[Row]:
    found = _sections_of(document, method)
    recovered = {section.item for section in found if section.origin == "recovered"}
    for section in found:
        row = vars(section) | {"doc_id": document["doc_id"]}
        row["is_preferred"] = section.origin == "recovered" or section.item not in recovered
        if section.span:
            start, end = section.span
            row |= {"start_offset": start, "end_offset": end, "text": document["text"][start:end]}
        yield row


def _sections_of(document: Row, method: Method) -> list[Section]:
    text, form, year = document["text"], document["form"], document["filing_year"]
    if document["given_sections"]:
        spans = {given["item"]: (given["start_offset"], given["end_offset"]) for given in document["given_sections"]}
        return [
            Section(item, topic_of(form, item, year), section_status(text[slice(*span)]), span)
            for item, span in spans.items()
        ]
    if document["kind"] == "prospectus":
        return find_main_sections(text, Layout.of_row(document))
    return find_items(text, Layout.of_row(document), form, year, method)


JOB = Job(
    SECTIONS,
    inputs=(DOCUMENTS,),
    unit="document",
    version=1,
    build=sections,
    params=lambda settings: settings.sections.method,
)
