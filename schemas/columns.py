"""Columns that several tables share."""

from dataclasses import replace

from finlake.schemas.table import Column

DOC_ID = Column("doc_id", "string", "The document: an accession number, your `id`, or a derived name.", False)
KIND = Column("kind", "string", "`filing`, `release`, `call`, `prospectus`, `news` or `other`.", False)
SOURCE = Column("source", "string", "Absolute path or URI of the file that was ingested.", False)
MEMBER = Column("member", "string", "The file's name inside `source`, where that is a zip archive.")
ITEM = Column("item", "string", "Item number: `1A` in a 10-K, `I.2` in a 10-Q. NULL outside any Item.")
TOPIC = Column(
    "topic", "string", "What the Item is about in any form, such as `mdna`, `market_risk` or `risk_factors`."
)
START = Column("start_offset", "integer", "First character in `documents.text`, counted from 0.", False)
END = Column("end_offset", "integer", "The character after the last one in `documents.text`.", False)
PAGE = Column("page", "integer", "The PDF page on which the text starts, counted from the first. NULL if no PDF.")
TICKER = Column("ticker", "string", "Ticker in upper case, spelled as in the file.")
CIK = Column("cik", "long", "Central Index Key.")

REJECT_REASON = Column("reject_reason", "string", "Set on a job's row to send its document to `rejects`.")
MODEL = Column("model", "string", "The model's hub name or folder.", False)
MODEL_REVISION = Column("model_revision", "string", "The hub's commit, or a hash of the folder's files.", False)

FIRM = Column("firm", "string", "The company's CIK, or else its ticker, or else its name, or else the `doc_id`.", False)
YEAR = Column(
    "year", "integer", "The year of the filing or call, or a later one in which it became public. NULL if undated."
)
MONTH = Column("month", "date", "The first day of the month of `available_at`, in UTC. NULL for undated texts.")
FINGERPRINT = Column("fingerprint", "string", "The fitted model's folder in the lake's `_models`.", False)
CUTOFF = Column("cutoff", "date", "The last day whose documents were used for fitting. NULL without a cut-off.")
VINTAGE = Column(
    "vintage", "integer", "The year for which the model was fitted, or the year after a cut-off. NULL if undated."
)
HIGHEST_NUMBER = Column(
    "highest_number", "integer", "The highest number used so far. After a year without rows, numbers start anew.", False
)
KNOWN_AT = Column(
    "known_at",
    "timestamp",
    "From when the row may be used: it rests only on what was public by then, training data included. NULL if undated.",
)
CLOSED_AT = replace(KNOWN_AT, description="When the year closed, or a later cut-off. Until then the row may change.")
