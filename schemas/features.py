"""Every point-in-time measure of a document, in one row."""

from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Column, Table
from finlake.schemas.volatility import EVENTS

FEATURES = Table(
    name="features",
    row="One document, with the measures that were known at its `available_at`. One whose table is absent is NULL.",
    key=("doc_id",),
    columns=(
        *DOCUMENTS.pick("doc_id", "kind", "form"),
        Column("cik", "long", "The document's own, or else that of its ticker in `companies` on its day."),
        Column("ticker", "string", "The document's own, or else its security's, or else one of its CIK's on its day."),
        *DOCUMENTS.pick("company", "filed_on", "available_at", "available_basis"),
        *EVENTS.pick("timing", "trading_day", "security_id"),
    ),
)
"""Only the columns that say which document a row is about. The catalog adds those that jobs give."""
