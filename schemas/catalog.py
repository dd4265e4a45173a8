"""Every table, in the order that data flows through them."""

from finlake.errors import UsageError
from finlake.schemas.boundaries import BOUNDARY_LABELS, BOUNDARY_MODEL
from finlake.schemas.calls import CALL_TONE, CALL_TURNS
from finlake.schemas.copies import FILES, copies_of
from finlake.schemas.drift import (
    VOCABULARY,
    WORD_CLUSTERS,
    WORD_DRIFT,
    WORD_DRIFT_GROUPS,
    WORD_SCREEN,
    WORD_SENSES,
    WORD_USES,
)
from finlake.schemas.features import DOCUMENT_CUES, FEATURES
from finlake.schemas.firms import (
    FIRM_EMBEDDINGS,
    FIRM_MODELS,
    FIRM_PEERS,
    FIRM_VECTORS,
    INDUSTRY_DISPERSION,
    INDUSTRY_DISTANCES,
    INDUSTRY_INFORMATIVENESS,
    SAFE_NODES,
    SAFE_SCORES,
    TEXT_INDUSTRIES,
)
from finlake.schemas.market import COMPANIES, FUNDAMENTALS, PRICES
from finlake.schemas.non_gaap import NON_GAAP_DELTAS, NON_GAAP_MENTIONS, NON_GAAP_MIX, NON_GAAP_TESTS
from finlake.schemas.numerals import NUMERAL_ATTACHMENTS, NUMERAL_LABELS, NUMERAL_MODEL, NUMERAL_VECTORS, NUMERALS
from finlake.schemas.risks import (
    RISK_CHANGES,
    RISK_CLASSIFIER,
    RISK_COVERAGE,
    RISK_LABEL_QUEUE,
    RISK_LABELS,
    RISK_OMISSIONS,
    RISK_PROFILES,
    RISK_SENTENCES,
    RISK_TOPICS,
)
from finlake.schemas.sources import AMENDMENTS, DOCUMENTS, LEXICONS, REJECTS
from finlake.schemas.table import Table
from finlake.schemas.terms import (
    GLOSSARY,
    PROSPECTUS_INSTRUMENTS,
    TERM_CLASSES,
    TERM_LABELS,
    TERM_MENTIONS,
    TERM_METHODS,
)
from finlake.schemas.text import ANNOTATIONS, LIST_ITEMS, SECTIONS, SENTENCE_SENTIMENT, SENTENCES
from finlake.schemas.tone import DOCUMENT_TONE, SECTION_CHANGES
from finlake.schemas.topics import TOPIC_CORRELATIONS, TOPIC_LABELS, TOPIC_MODEL, TOPIC_TAGS
from finlake.schemas.vectors import DOCUMENT_VECTORS, SENTENCE_VECTORS, WORD_VECTORS
from finlake.schemas.volatility import (
    EVENTS,
    PRICE_FEATURES,
    VOLATILITY_ERRORS,
    VOLATILITY_FORECASTS,
    VOLATILITY_LABELS,
    VOLATILITY_PATHS,
)

TABLES = {
    table.name: table
    for table in (
        DOCUMENTS,
        REJECTS,
        LEXICONS,
        PRICES,
        COMPANIES,
        FUNDAMENTALS,
        RISK_LABELS,
        NUMERAL_LABELS,
        TERM_LABELS,
        GLOSSARY,
        TOPIC_LABELS,
        BOUNDARY_LABELS,
        BOUNDARY_MODEL,
        AMENDMENTS,
        CALL_TURNS,
        LIST_ITEMS,
        SECTIONS,
        SENTENCES,
        ANNOTATIONS,
        SENTENCE_SENTIMENT,
        NON_GAAP_MENTIONS,
        NON_GAAP_DELTAS,
        NON_GAAP_TESTS,
        NON_GAAP_MIX,
        CALL_TONE,
        DOCUMENT_TONE,
        SECTION_CHANGES,
        SENTENCE_VECTORS,
        WORD_VECTORS,
        DOCUMENT_VECTORS,
        VOCABULARY,
        WORD_USES,
        WORD_SCREEN,
        WORD_CLUSTERS,
        WORD_DRIFT_GROUPS,
        WORD_DRIFT,
        WORD_SENSES,
        FIRM_MODELS,
        FIRM_EMBEDDINGS,
        FIRM_VECTORS,
        FIRM_PEERS,
        TEXT_INDUSTRIES,
        INDUSTRY_DISTANCES,
        INDUSTRY_DISPERSION,
        INDUSTRY_INFORMATIVENESS,
        SAFE_SCORES,
        SAFE_NODES,
        RISK_CLASSIFIER,
        RISK_SENTENCES,
        RISK_LABEL_QUEUE,
        RISK_TOPICS,
        RISK_PROFILES,
        RISK_COVERAGE,
        RISK_OMISSIONS,
        RISK_CHANGES,
        NUMERALS,
        NUMERAL_MODEL,
        NUMERAL_ATTACHMENTS,
        NUMERAL_VECTORS,
        DOCUMENT_CUES,
        EVENTS,
        PRICE_FEATURES,
        VOLATILITY_LABELS,
        VOLATILITY_PATHS,
        FEATURES,
        VOLATILITY_FORECASTS,
        VOLATILITY_ERRORS,
        TERM_MENTIONS,
        TERM_METHODS,
        TERM_CLASSES,
        PROSPECTUS_INSTRUMENTS,
        TOPIC_MODEL,
        TOPIC_TAGS,
        TOPIC_CORRELATIONS,
    )
}

INGESTED = tuple(
    table for table in TABLES.values() if "source" in table.names and table.filled_by and table is not REJECTS
)
"""The tables whose rows are copies of those in users' files."""
STORED_TABLES = (*TABLES.values(), FILES, *map(copies_of, INGESTED))
"""With those that only `ingest` reads."""


def table_named(name: str) -> Table:
    if name not in TABLES:
        raise UsageError(f"there is no table {name}; choose from {', '.join(TABLES)}")
    return TABLES[name]
