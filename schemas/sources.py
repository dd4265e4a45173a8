"""The tables that `ingest` fills, and the links between their documents."""

from finlake.schemas.columns import DOC_ID, END, KIND, MEMBER, SOURCE, START
from finlake.schemas.table import TEXT_MAP, Column, DataType, Table, array_of, struct

KINDS = ("filing", "release", "call", "prospectus", "news", "other")

_FILER = struct([Column("cik", "long", ""), Column("company", "string", ""), Column("sic", "string", "")])


def _spans(label: str) -> DataType:
    return array_of(struct([Column(label, "string", ""), START, END], lenient=True))


DOCUMENTS = Table(
    name="documents",
    row="One filing, earnings release or ready text.",
    key=("doc_id",),
    filled_by="finlake ingest filings PATH, or finlake ingest texts FILE",
    columns=(
        DOC_ID,
        KIND,
        SOURCE,
        MEMBER,
        Column("parent_id", "string", "For an earnings release, the 8-K that it is an exhibit of."),
        Column("cik", "long", "Central Index Key of the first filer."),
        Column("ticker", "string", "Ticker, where the document or your table gives one."),
        Column("company", "string", "Company name as filed."),
        Column("sic", "string", "Four-digit SIC code as filed."),
        Column("office", "string", "The SEC office in the header, or else the one that has the SIC code in 2025."),
        Column("filers", array_of(_FILER), "Every filer's `cik`, `company` and `sic`, as filed."),
        Column("form", "string", "Form type, such as `10-K`, `10-K405` or `10-Q/A`."),
        Column("file_number", "string", "The SEC's file number of the first filer."),
        Column("period", "date", "Last day of the period reported on."),
        Column("filed_on", "date", "Filing date. NULL for a lone document, which does not state it."),
        Column("filing_year", "integer", "Year of `filed_on`, or the year your table gives."),
        Column("available_at", "timestamp", "When the text was surely public, in UTC. NULL if unknown."),
        Column(
            "available_basis",
            "string",
            "How `available_at` was derived: `acceptance`, `next_morning`, `next_open`, `timestamp`, "
            "`year_end` or `unknown`.",
            False,
        ),
        Column("attributes", TEXT_MAP, "Further columns of `ingest texts`, as text."),
        Column(
            "text",
            "string",
            "For a filing, a paragraph or table row a line, with tabs between cells and without page "
            "furniture. Ready text is unchanged, with a blank line between its sections.",
            False,
        ),
        Column("parts", _spans("type"), "Where `text` holds the main document, and each EX-13 after it."),
        Column("pages", _spans("number"), "Where `text` holds each page that has a printed number."),
        Column(
            "line_marks",
            array_of(struct([START, Column("marks", "integer", "")], lenient=True)),
            "For a line: 1 if it is bold, plus 2 if it is a link, plus 4 if a link leads to it.",
        ),
        Column(
            "table_spans",
            array_of(struct([START, END], lenient=True)),
            "Where `text` holds tables. NULL for ready text, whose layout is unknown.",
        ),
        Column(
            "given_sections",
            _spans("item"),
            "Where `text` holds the ready-made sections of `ingest texts`.",
        ),
        Column(
            "digest",
            "string",
            "Hash of the content and metadata. A new value makes jobs redo the row.",
            False,
        ),
        Column(
            "source_stamp",
            "string",
            "The file's size and time and the reader's version, so that an unchanged file is not read again.",
            False,
        ),
    ),
)

REJECTS = Table(
    name="rejects",
    row="One file, row or document that could not be used.",
    key=("stage", "source", "member", "doc_id", "reason"),
    filled_by="finlake ingest and finlake run",
    columns=(
        SOURCE,
        MEMBER,
        Column("doc_id", "string", "The document, where one was identified."),
        Column("stage", "string", "`ingest`, or the table whose job refused the document.", False),
        Column("reason", "string", "What is wrong, and what to do about it.", False),
    ),
)

AMENDMENTS = Table(
    name="amendments",
    row="One amendment, with the filing that it amends. Both stay in `documents`, each with its own dates.",
    key=("doc_id",),
    columns=(
        DOC_ID,
        Column(
            "original_id",
            "string",
            "The latest earlier filing of the company, form family and period, or else file number. "
            "NULL if the lake has none.",
        ),
    ),
)

LEXICONS = Table(
    name="lexicons",
    row="One word of one category in a word list that you loaded.",
    key=("lexicon", "category", "word"),
    filled_by="finlake ingest lexicon NAME FILE",
    columns=(
        Column("lexicon", "string", "The list's name, which is its `scorer` in `non_gaap_deltas`.", False),
        Column("category", "string", "`positive`, `negative` or another, such as `uncertainty`.", False),
        Column("word", "string", "The word in lower case, not stemmed.", False),
    ),
)
