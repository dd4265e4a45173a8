"""Every table, in the order that data flows through them."""

from finlake.schemas.non_gaap import NON_GAAP_DELTAS, NON_GAAP_MENTIONS, NON_GAAP_MIX, NON_GAAP_TESTS
from finlake.schemas.sources import AMENDMENTS, DOCUMENTS, LEXICONS, REJECTS
from finlake.schemas.text import SECTIONS, SENTENCE_SENTIMENT, SENTENCES

TABLES = {
    table.name: table
    for table in (
        DOCUMENTS,
        REJECTS,
        LEXICONS,
        AMENDMENTS,
        SECTIONS,
        SENTENCES,
        SENTENCE_SENTIMENT,
        NON_GAAP_MENTIONS,
        NON_GAAP_DELTAS,
        NON_GAAP_TESTS,
        NON_GAAP_MIX,
    )
}
