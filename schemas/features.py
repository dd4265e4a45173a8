"""Every point-in-time measure of a document, in one row."""

import re
from collections.abc import Iterable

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

_FROM_PRICES = r"past_volatility_\d+|past_return_\d+|typical_move|event_return"
_EXPLAINED = {
    "is_adjusted": _FROM_PRICES,
    "price_reason": _FROM_PRICES,
    "drift_reason": "drift_jsd(_corrected)?",
    "fluidity_reason": "fluidity",
    "peer_reason": "peer_(count|similarity|tone|concentration)",
    "risk_change_reason": "(new|dropped)_risk_topics",
    "risk_reason": "(omitted_)?risk_topics|risk_concentration",
    "safe_reason": "safe_enrichment",
}
"""For a column that remarks on others, a pattern of their names."""


def is_remark(name: str) -> bool:
    """Whether the column says something of other columns' values, such as why they are NULL."""
    return name in _EXPLAINED or name.endswith("_reason")


def explained_by(remark: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.fullmatch(_EXPLAINED.get(remark, ""), name)]
