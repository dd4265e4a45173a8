"""The SGML envelope of a submission: its header, and the documents inside.

Three dialects exist: `<SEC-HEADER>` and the older `<IMS-HEADER>` with `NAME: value` lines, and the feed's
`<SUBMISSION>` with `<NAME>value` lines. Any of them may stand inside a privacy-enhanced mail wrapper. A
document saved alone from EDGAR often keeps its `<DOCUMENT>` wrapper and has no header.
"""

import re
from dataclasses import dataclass
from datetime import date, datetime

from finlake.errors import BadInput
from finlake.udfs.files import decode

ACCESSION = re.compile(r"(?<!\d)(\d{10})-?(\d{2})-?(\d{6})(?!\d)")

_HEADER = re.compile(rb"<(?:(?:SEC|IMS)-(?:DOCUMENT|HEADER)|SUBMISSION)>", re.I)
_DOCUMENT = re.compile(rb"<DOCUMENT>\s*<TYPE>([^\r\n<]*)", re.I)
_TEXT, _TEXT_END = re.compile(rb"<TEXT>", re.I), re.compile(rb"</TEXT>\s*</DOCUMENT>", re.I)
_WRAPPER_BYTES = 4096


@dataclass(frozen=True)
class Header:
    accession: str | None = None
    form: str | None = None
    cik: int | None = None
    company: str | None = None
    sic: str | None = None
    period: date | None = None
    filed_on: date | None = None
    accepted_at: datetime | None = None
    """New York wall-clock time."""


@dataclass(frozen=True)
class Envelope:
    header: Header
    document_type: str | None
    body: bytes
    """The main document, which EDGAR puts first."""


def open_envelope(data: bytes) -> Envelope:
    has_header = _HEADER.search(data, 0, _WRAPPER_BYTES) is not None
    document = _DOCUMENT.search(data, 0, len(data) if has_header else _WRAPPER_BYTES)
    if document is None and has_header:
        raise BadInput("the submission has a header but no document; download the whole .txt file again")
    if document is None:
        return Envelope(Header(), None, data)
    start = _TEXT.search(data, document.end())
    end = start and _TEXT_END.search(data, start.end())
    if not start or not end or data.rfind(b"<DOCUMENT>") > data.rfind(b"</DOCUMENT>"):
        raise BadInput("the file ends inside a document, so it was cut short; download it again")
    header = _header(decode(data[: document.start()])) if has_header else Header()
    return Envelope(header, document[1].decode("latin-1").strip().upper() or None, data[start.end() : end.start()])


def accession_in(text: str) -> str | None:
    match = ACCESSION.search(text)
    return "-".join(match.groups()) if match else None


def _header(text: str) -> Header:
    # The fields of a second filer must not fill the gaps of the first.
    blocks = re.split(r"(?:^|[\r\n])\s*(?:FILER:|<FILER>)", text)
    first_filer = blocks[1] if len(blocks) > 1 else text
    cik = _field(first_filer, "CENTRAL INDEX KEY", "CIK")
    sic = re.search(r"(\d{3,4})\]?$", _field(first_filer, "STANDARD INDUSTRIAL CLASSIFICATION", "ASSIGNED-SIC") or "")
    period = _time(_field(text, "CONFORMED PERIOD OF REPORT", "PERIOD"), "%Y%m%d")
    filed = _time(_field(text, "FILED AS OF DATE", "FILING-DATE"), "%Y%m%d")
    return Header(
        accession=accession_in(_field(text, "ACCESSION NUMBER", "ACCESSION-NUMBER") or ""),
        form=_field(text, "CONFORMED SUBMISSION TYPE", "TYPE"),
        cik=int(cik) if cik and re.fullmatch("[0-9]{1,10}", cik) else None,
        company=_field(first_filer, "COMPANY CONFORMED NAME", "CONFORMED-NAME"),
        sic=sic[1].zfill(4) if sic and int(sic[1]) else None,
        period=period.date() if period else None,
        filed_on=filed.date() if filed else None,
        accepted_at=_time(_field(text, "ACCEPTANCE-DATETIME", "ACCEPTANCE-DATETIME"), "%Y%m%d%H%M%S"),
    )


def _field(text: str, name: str, tag: str) -> str | None:
    match = re.search(rf"(?:^|[\r\n])[ \t]*(?:{name}:|<{tag}>)([^\r\n]*)", text)
    return (match[1].strip() or None) if match else None


def _time(value: str | None, layout: str) -> datetime | None:
    try:
        moment = datetime.strptime(value or "", layout)
    except ValueError:
        return None
    return moment if 1900 < moment.year < 2200 and moment.strftime(layout) == value else None
