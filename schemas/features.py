"""Every point-in-time measure of a document, in one row."""

from finlake.schemas.columns import DOC_ID
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Column, Table
from finlake.schemas.tone import DOCUMENT_TONE
from finlake.schemas.volatility import EVENTS, PRICE_FEATURES

CATEGORIES = ("positive", "negative", "uncertainty", "litigious", "strong_modal", "weak_modal", "constraining")
SCORERS = ("loughran_mcdonald", "harvard_gi", "henry", "qdap", "model")
TOPICS = ("business", "risk_factors", "mdna")
PARTS = ("prepared", "qa")
SIMILARITIES = ("cosine", "jaccard", "edit_similarity")
COUNTED_KINDS = ("money", "per_share", "percent", "points")

DOCUMENT_CUES = Table(
    name="document_cues",
    row="What the numerals and greetings in one document's prose add up to.",
    key=("doc_id",),
    columns=(
        DOC_ID,
        Column("words", "long", "Words of prose, numerals included."),
        Column("numerals", "long", "Quantities: numerals that are no dates, durations or references."),
        *(Column(f"{kind}_numerals", "long", f"Those of the kind `{kind}`.") for kind in COUNTED_KINDS),
        Column("median_percent", "double", "The median size of its percentages."),
        Column("median_dollars", "double", "The median size of its amounts in USD."),
        Column(
            "late_in_day",
            "double",
            "From -1 if it says only `good morning` and the like, to 1 if only `good afternoon` or `good evening`.",
        ),
    ),
)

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
        *PRICE_FEATURES.columns[1:],
        *DOCUMENT_CUES.columns[1:],
        *DOCUMENT_TONE.pick("tone", "model_tone", "fog", "flesch_kincaid"),
        *(Column(f"{name}_share", "double", f"`{name}` in `document_tone`, over its words.") for name in CATEGORIES),
        *(
            Column(f"{section}_{name}", "double", f"`{name}` of the section `{section}`.")
            for section in (*TOPICS, *PARTS)
            for name in ("tone", "model_tone")
        ),
        Column("non_gaap_share", "double", "The share of covered sentences that mention a non-GAAP measure."),
        *(Column(f"non_gaap_delta_{name}", "double", f"`delta` of the scorer `{name}`.") for name in SCORERS),
        *(
            Column(f"change_{name}", "double", f"`{name}` in `section_changes`: the sections' mean, weighted by words.")
            for name in SIMILARITIES
        ),
        *(
            Column(f"{topic}_{name}", "double", f"`{name}` of the section `{topic}`, against the year before.")
            for topic in TOPICS
            for name in (*SIMILARITIES, "added_tone", "removed_tone")
        ),
        Column("risk_topics", "long", "Topics that it reports. Like the next three, only after `risks.cutoff`."),
        Column("risk_concentration", "double", "The sum of the topics' squared shares."),
        Column("new_risk_topics", "long", "Topics taken up since the report of the year before."),
        Column("dropped_risk_topics", "long", "Topics dropped since then."),
        Column(
            "embedding_similarity",
            "double",
            "The cosine of its default firm embedding with the firm's last earlier one. For a fitted method, only "
            "after `firms.cutoff`.",
        ),
    ),
)
