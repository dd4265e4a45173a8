"""Listing and reading users' files, in the executors."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame

from finlake.errors import DOCUMENT_FAULTS, reason_for
from finlake.jobs.arrow import Row, flat_map
from finlake.schemas.columns import REJECT_REASON, SOURCE
from finlake.schemas.sources import DOCUMENTS
from finlake.udfs import files
from finlake.udfs.calls import call
from finlake.udfs.details import Given
from finlake.udfs.document import Document, Rejected, digest
from finlake.udfs.edgar import filing
from finlake.udfs.edgar.envelope import open_envelope
from finlake.udfs.isolation import within
from finlake.udfs.pdf import prospectus
from finlake.udfs.tabular import texts
from finlake.udfs.tabular.dates import DateOrder

_TABLE_BYTES = 4 << 20
"""A table may hold thousands of calls, and gets a file's time for each stretch of this size."""


@dataclass(frozen=True)
class Reader:
    name: str
    """Changes whenever the same file may give other rows."""
    read: Callable[[files.File], Iterable[Document | Rejected]]
    has_calls: bool = False
    """Then one document may be another's copy under another id."""


def filings_reader(seconds: float) -> Reader:
    def read(file: files.File) -> list[Document]:
        return within(seconds, filing.read_filing, open_envelope(file.read()), file.path)

    return Reader(f"filings{filing.VERSION}", read)


def calls_reader(seconds: float, given: Given) -> Reader:
    def read(file: files.File) -> list[Document | Rejected]:
        data = file.read()
        allowed = seconds * max(1, len(data) / _TABLE_BYTES)
        return within(allowed, call.read_calls, data, str(file.path), given)

    return Reader(f"calls{call.VERSION}-{digest(repr(given))[:8]}", read, has_calls=True)


def prospectuses_reader(seconds: float, given: Given) -> Reader:
    def read(file: files.File) -> list[Document]:
        data = file.read()
        if data.find(b"%PDF-", 0, 1024) < 0 and (envelope := open_envelope(data)).header.accession:
            return within(seconds, filing.read_filing, envelope, file.path)
        return within(seconds, prospectus.read_prospectus, data, file.path, given)

    return Reader(f"prospectuses{prospectus.VERSION}-{digest(repr(given))[:8]}", read)


def texts_reader(order: DateOrder | None) -> Reader:
    name = f"texts{texts.VERSION}.{texts.DETAILS_VERSION}{order or ''}"
    return Reader(name, lambda file: texts.read_texts(file.read(), order))


def list_files(locations: DataFrame, reader_name: str) -> DataFrame:
    def files_in(row: Row) -> Iterator[Row]:
        for source, stamp in files.find(row["location"]):
            yield {"source": source, "source_stamp": f"{stamp}:{reader_name}"}

    return flat_map(locations, files_in, [SOURCE, *DOCUMENTS.pick("source_stamp")]).distinct()


def read_files(listing: DataFrame, reader: Reader) -> DataFrame:
    """Rows of `documents`, and rows with a `reject_reason`."""
    return flat_map(listing, partial(_rows_of, reader), [*DOCUMENTS.columns, REJECT_REASON])


def _rows_of(reader: Reader, listed: Row) -> Iterator[Row]:
    try:
        for file in files.unpack(listed["source"]):
            for result in _results(reader, file):
                row = (
                    result.row()
                    if isinstance(result, Document)
                    else {"doc_id": result.doc_id, REJECT_REASON.name: result.reason}
                )
                yield listed | row | {"member": file.member}
    except DOCUMENT_FAULTS as error:
        yield listed | {REJECT_REASON.name: reason_for(error)}


def _results(reader: Reader, file: files.File) -> Iterable[Document | Rejected]:
    try:
        return list(reader.read(file))
    except DOCUMENT_FAULTS as error:
        return [Rejected(reason_for(error))]
