"""A whole submission or a lone document as a row of `documents`."""

import html
import re
from pathlib import PurePosixPath

from selectolax.lexbor import LexborHTMLParser

from finlake.errors import BadInput
from finlake.udfs import availability
from finlake.udfs.document import Document, digest
from finlake.udfs.edgar.blocks import to_text
from finlake.udfs.edgar.cover import read_cover
from finlake.udfs.edgar.envelope import accession_in, open_envelope
from finlake.udfs.edgar.forms import kind_of
from finlake.udfs.edgar.furniture import without_furniture
from finlake.udfs.edgar.html import html_blocks
from finlake.udfs.edgar.plain import plain_blocks
from finlake.udfs.files import decode

VERSION = 1
"""Raise it when a change here gives other rows, so that `ingest` reads unchanged files again."""

_HTML = re.compile(r"<(?:html|body|div|p|font|br|td)[\s>/]", re.I)
_PDF = re.compile(rb"\s*(?:%PDF-|<PDF>)")
_BINARY = re.compile(r"\A\s*begin \d{3} |[\x00-\x08]{2}|\x00")
_ERROR_PAGE = re.compile(
    r"request rate threshold exceeded|undeclared automated tool|<Code>(?:AccessDenied|NoSuchKey)"
    r"|<title>[^<]{0,40}(?:not found|forbidden|access denied|unavailable)",
    re.I,
)
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".parquet")


def read_filing(data: bytes, path: PurePosixPath) -> Document:
    if path.suffix.lower() in _TABLE_SUFFIXES:
        raise BadInput("this is a table, not a filing; ready text goes through `finlake ingest texts`")
    envelope = open_envelope(data)
    header, source = envelope.header, _source_text(envelope.body)
    tree = LexborHTMLParser(source) if _HTML.search(source, 0, 20_000) else None
    blocks = (
        html_blocks(tree) if tree else plain_blocks(re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), source))
    )
    text, tables = to_text(without_furniture(blocks))
    if not re.search(r"[^\W\d_]", text):
        raise BadInput("the main document holds no text; it may be a scan or a paper filing")
    cover = read_cover(text, tree)
    form = header.form or envelope.document_type or cover.form
    if not form and not header.accession and not tree and len(text) < 200:
        raise BadInput("no EDGAR header, form or markup was found; ready text goes through `finlake ingest texts`")
    available_at, basis = availability.of_filing(header.filed_on, header.accepted_at)
    return Document(
        doc_id=header.accession or _name(path, form, text),
        kind=kind_of(form),
        cik=header.cik or cover.cik,
        ticker=cover.ticker,
        company=header.company or cover.company,
        sic=header.sic,
        form=form,
        period=header.period or cover.period,
        filed_on=header.filed_on,
        filing_year=header.filed_on.year if header.filed_on else None,
        available_at=available_at,
        available_basis=basis,
        text=text,
        table_spans=tables,
    )


def _source_text(body: bytes) -> str:
    if _PDF.match(body):
        raise BadInput("this is a PDF; give the filing's HTML or text version")
    source = decode(body)
    if _BINARY.search(source, 0, 2000):
        raise BadInput("this is a binary file, not HTML or text; if it is compressed, name it .gz, .xz or .zip")
    if len(source) < 20_000 and _ERROR_PAGE.search(source):
        raise BadInput("this is a web server's error page, not a filing; download the filing again")
    if re.search(r"<html", source[:2000], re.I) and not re.search(r"</(?:html|body)", source[-20_000:], re.I):
        raise BadInput("the HTML has no closing tag, so it was cut short; download it again")
    return source


def _name(path: PurePosixPath, form: str | None, text: str) -> str:
    """Downloaders name a lone document, or its folder, after the accession. Its exhibits share that number."""
    accession = accession_in(path.name) or accession_in(path.parent.name)
    if accession and form and not form.startswith("EX-"):
        return accession
    return f"{path.stem}-{digest(text)[:8]}"
