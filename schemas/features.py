"""Every point-in-time measure of a document, in one row."""

from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Column, Table
from finlake.schemas.volatility import EVENTS

FEATURES = Table(
    name="features",
    row="One document, with the measures that were known at its `available_at`. A measure not yet built is NULL.",
    key=("doc_id",),
    time="available_at",
    columns=(
        *DOCUMENTS.pick("doc_id", "kind", "form"),
        Column("cik", "long", "The document's CIK, or else the one that `companies` gives its ticker on its date."),
        Column("ticker", "string", "The document's ticker, or else its security's, or else one that its CIK had then."),
        *DOCUMENTS.pick("company", "filed_on", "available_at", "available_basis"),
        *EVENTS.pick("timing", "trading_day", "security_id"),
    ),
)
"""This declares only the columns that identify a document. The catalog adds the columns that jobs contribute."""
