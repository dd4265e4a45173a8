"""Financial terms, and the classes that they fall in."""

from dataclasses import replace

from finlake.schemas.columns import (
    CUTOFF,
    DOC_ID,
    END,
    FINGERPRINT,
    KNOWN_AT,
    MODEL,
    MODEL_REVISION,
    PAGE,
    SOURCE,
    START,
    VINTAGE,
)
from finlake.schemas.table import Column, Table

_MINED_TERM = Column("term", "string", "The term in lower case and singular, with any acronym written out.", False)
_METHOD = Column("method", "string", "One of the methods in docs/methods.md.", False)
_IS_DEFAULT = Column("is_default", "boolean", "Whether the method is `terms.default`.", False)

TERM_LABELS = Table(
    name="term_labels",
    row="A term of yours with its class, or without one to have it classified. A term may have several.",
    key=("term", "label"),
    filled_by="finlake ingest labels terms FILE",
    columns=(
        Column("term", "string", "The term, such as `Covered Bond`.", False),
        Column("label", "string", "The term's class (its hypernym), such as `Bonds`."),
        SOURCE,
    ),
)

GLOSSARY = Table(
    name="glossary",
    row="One statement about a concept, from an ontology or from your glossary.",
    key=("concept", "relation", "value"),
    filled_by="finlake ingest glossary PATH",
    columns=(
        Column("concept", "string", "The concept's IRI, or your term in lower case.", False),
        Column("relation", "string", "`name`, `synonym`, `definition` or `parent`.", False),
        Column("value", "string", "The text, or for `parent` the broader concept.", False),
        SOURCE,
    ),
)

TERM_MENTIONS = Table(
    name="term_mentions",
    row="One mention of a financial instrument in an English prospectus.",
    key=("doc_id", "start_offset"),
    columns=(
        DOC_ID,
        START,
        END,
        PAGE,
        Column("text", "string", "The mention as written.", False),
        _MINED_TERM,
        Column("is_acronym", "boolean", "Whether it is an acronym that this document defines.", False),
        Column("hypernym", "string", "The term that it is an example of: `bond` in `bonds such as sukuk`."),
    ),
)

TERM_METHODS = Table(
    name="term_methods",
    row="One way to rank the classes of a term, and how it does in cross-validation, in the newest vintage.",
    key=("method",),
    columns=(
        _METHOD,
        _IS_DEFAULT,
        Column("accuracy", "double", "The share of held-out terms whose class came first.", False),
        Column("mean_rank", "double", "The mean rank of a held-out term's true class, from 1.", False),
        Column("terms", "integer", "The number of distinct labelled terms.", False),
        Column("classes", "integer", "The number of distinct labels.", False),
        Column("definitions", "integer", "The number of glossary texts that tuned the sentence encoder.", False),
        replace(MODEL, description="The sentence encoder, before tuning."),
        MODEL_REVISION,
        FINGERPRINT,
        CUTOFF,
        VINTAGE,
        KNOWN_AT,
    ),
)

TERM_MODELS = replace(
    TERM_METHODS,
    name="term_models",
    row="A row of `term_methods`, for one year that has prospectuses.",
    key=("vintage", "method"),
    time="vintage",
)

TERM_CLASSES = Table(
    name="term_classes",
    row="One class of a term, at its rank by one method of the newest vintage. Mined terms have only the default.",
    key=("term", "method", "rank"),
    columns=(
        Column("term", "string", "As in `term_labels` or `term_mentions`.", False),
        _METHOD,
        _IS_DEFAULT,
        Column("rank", "integer", "1 for the likeliest class.", False),
        Column("label", "string", "The class.", False),
        Column("score", "double", "A term's scores sum to 1. Only the ensemble's are fitted as probabilities.", False),
        Column("is_labelled", "boolean", "Whether you labelled the term, so that the model was trained on it.", False),
        VINTAGE,
        KNOWN_AT,
    ),
)

PROSPECTUS_INSTRUMENTS = Table(
    name="prospectus_instruments",
    row="One instrument that a prospectus mentions, whether to allow it or to forbid it.",
    key=("doc_id", "term"),
    columns=(
        DOC_ID,
        _MINED_TERM,
        Column("label", "string", "The term's top-ranked class by the document's vintage. NULL without term labels."),
        Column("score", "double", "That class's score."),
        Column("mentions", "integer", "How often the document mentions it.", False),
        replace(START, description="The `start_offset` of the first mention."),
        PAGE,
        VINTAGE,
        KNOWN_AT,
    ),
)

INSTRUMENT_CLASSES = Table(
    name="instrument_classes",
    row="The class of a row of `prospectus_instruments`, which needs a model.",
    key=PROSPECTUS_INSTRUMENTS.key,
    columns=PROSPECTUS_INSTRUMENTS.pick("doc_id", "term", "label", "score", "vintage", "known_at"),
)
