"""A prospectus or annual report in PDF as a row of `documents`."""

from pathlib import PurePosixPath

from finlake.udfs import availability
from finlake.udfs.details import Details, Given
from finlake.udfs.document import Document, digest
from finlake.udfs.earlier import Earlier, completed
from finlake.udfs.edgar.cover import read_cover
from finlake.udfs.edgar.forms import family_of
from finlake.udfs.pdf.flow import read_pdf

VERSION = 1
"""Raise it when a change here gives other rows, so that `ingest` reads unchanged files again."""


def read_prospectus(data: bytes, path: PurePosixPath, given: Given, earlier: Earlier | None = None) -> list[Document]:
    """The date on a cover is not the day of publication, so only the user can date a PDF."""
    text, layout, warning = read_pdf(data)
    cover = read_cover(text, None)
    doc_id = f"{path.stem}-{digest(text)[:8]}"
    details, all_given = completed(
        given, earlier.named(doc_id) if earlier else None, Details(company=cover.company), [str(path)]
    )
    available_at, basis = (details.moment, "timestamp") if details.moment else availability.of_date(details.day)
    document = Document(
        doc_id=doc_id,
        parser=f"pdfs {VERSION}",
        kind="filing" if family_of(cover.form) in ("annual", "quarterly") else "prospectus",
        cik=details.cik,
        ticker=details.ticker,
        company=details.company,
        form=cover.form,
        filed_on=details.day,
        filing_year=details.day.year if details.day else None,
        available_at=available_at,
        available_basis=basis,
        warning=warning,
        text=text,
        layout=layout,
        given=all_given,
    )
    return [document]
