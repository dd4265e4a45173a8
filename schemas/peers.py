"""A document among the other firms' latest ones, as they were when it became public."""

from finlake.schemas.columns import DOC_ID, KNOWN_AT, VINTAGE
from finlake.schemas.firms import FIRM_PEERS, VARIABLE
from finlake.schemas.table import Column, Table

_UNPLACED = "`no_date`, `no_text` without a business section or call, `warm_up` if no model known by then gave a vector"

DOCUMENT_PEERS = Table(
    name="document_peers",
    row="One of the firms nearest to a document by the default method, with that firm's latest text by then.",
    key=("doc_id", "rank"),
    columns=(
        DOC_ID,
        *FIRM_PEERS.pick("rank"),
        Column("peer_id", "string", "The other firm's document, of the same corpus.", False),
        *FIRM_PEERS.pick("peer_firm", "peer_cik", "peer_ticker", "peer_company", "similarity"),
        Column(
            "is_peer",
            "boolean",
            "Whether it is a text peer: among the five nearest, or as near as the closest 2% of last year's pairs.",
            False,
        ),
        VINTAGE,
        KNOWN_AT,
    ),
)

PEER_MEASURES = Table(
    name="peer_measures",
    row="The text peers of one document, summed up as they were known when it became public.",
    key=("doc_id",),
    columns=(
        DOC_ID,
        Column("peer_count", "long", "The number of the firm's text peers."),
        Column("peer_similarity", "double", "Total similarity: the sum of the cosines to those peers."),
        Column("peer_tone", "double", "The mean `tone` of the peers' latest documents of the same corpus."),
        Column(
            "peer_concentration",
            "double",
            "The Herfindahl index of the published sales of the firm and its peers, if over half of them have any.",
        ),
        Column(
            "peer_reason", "string", f"Why one of those four is NULL: {_UNPLACED}, `no_peers`, `no_tone` or `no_sales`."
        ),
    ),
)

FIRM_FLUIDITY = Table(
    name="firm_fluidity",
    row="How much other firms had changed the words of one document's business section when it became public.",
    key=("doc_id",),
    columns=(
        DOC_ID,
        Column(
            "fluidity", "double", "100 times the cosine between its business's words and those that rivals changed."
        ),
        Column("rivals", "integer", "The number of other firms whose latest text has one of a year before."),
        Column(
            "fluidity_reason",
            "string",
            "Why `fluidity` is NULL: `no_date`, `no_text` without a business section, or `few_rivals` if under five "
            "others had changed their words.",
        ),
    ),
)

DOCUMENT_ENRICHMENT = Table(
    name="document_enrichment",
    row="Whether the firms nearest to a document, with its own, had high or low values of a variable by then.",
    key=("doc_id", "variable"),
    columns=(
        DOC_ID,
        VARIABLE,
        Column("firms", "integer", "The number of firms that had a value, among which the neighbours are.", False),
        Column("p_high", "double", "The permutation p-value that the neighbourhood's sum is this high.", False),
        Column("p_low", "double", "The permutation p-value that the neighbourhood's sum is this low.", False),
        Column(
            "enrichment", "double", "`-log10` of the two-sided p-value, with a minus sign if the sum is low.", False
        ),
        VINTAGE,
        KNOWN_AT,
    ),
)

SAFE_FEATURES = (
    Column(
        "safe_enrichment",
        {"type": "map", "keyType": "string", "valueType": "double", "valueContainsNull": True},
        "For each variable, the `enrichment` of the firm's neighbourhood in `document_enrichment`.",
    ),
    Column("safe_reason", "string", f"Why it is NULL: {_UNPLACED}, or `few_firms` if under 20 had a value."),
)
