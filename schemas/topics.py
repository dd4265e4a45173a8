"""Users' topics, and the news and sections that are tagged with them."""

from dataclasses import replace

from finlake.schemas.columns import CLOSED_AT, CUTOFF, DOC_ID, FINGERPRINT, ITEM, KNOWN_AT, SOURCE, VINTAGE, YEAR
from finlake.schemas.table import Column, Table, array_of

_LABEL = Column("label", "string", "The topic.", False)
_PARENT = Column("parent", "string", "The parent topic. NULL for a top-level topic.")
_LEVEL = Column("level", "integer", "The topic's depth in the tree: 1 for a top-level topic.", False)

TOPIC_LABELS = Table(
    name="topic_labels",
    row="One topic of your tree. A parent needs no row of its own.",
    key=("label",),
    filled_by="finlake ingest labels topics FILE",
    columns=(_LABEL, _PARENT, Column("keyword", "string", "A word or phrase that marks a leaf."), SOURCE),
)

TOPIC_MODEL = Table(
    name="topic_model",
    row="One topic, and what its classifier for one year has learnt.",
    key=("vintage", "label"),
    time="vintage",
    columns=(
        VINTAGE,
        _LABEL,
        _PARENT,
        _LEVEL,
        Column("words", array_of("string"), "The stems that most set its texts apart.", False),
        Column("share", "double", "The share of the training texts that it tags.", False),
        Column("texts", "integer", "The number of documents and sections that the model was trained on.", False),
        Column("seeding", "string", "`sentences` or `words`.", False),
        Column("model", "string", "The sentence encoder. NULL for `words`."),
        Column("model_revision", "string", "The hub's commit, or a hash of the folder's files."),
        FINGERPRINT,
        CUTOFF,
        KNOWN_AT,
    ),
)

TOPIC_TAGS = Table(
    name="topic_tags",
    row="The probability that a document, or one of its sections, is about one topic.",
    key=("doc_id", "item", "label"),
    columns=(
        DOC_ID,
        replace(ITEM, description="The section. NULL for a whole document."),
        _LABEL,
        _LEVEL,
        Column("probability", "double", "Never above the parent topic's. Not calibrated on labelled texts.", False),
        Column("is_tagged", "boolean", "Whether the probability is over a half.", False),
        FINGERPRINT,
        VINTAGE,
        KNOWN_AT,
    ),
)

TOPIC_CORRELATIONS = Table(
    name="topic_correlations",
    row="How much two topics go together. Each pair appears in both orders.",
    key=("label", "other_label"),
    columns=(
        _LABEL,
        replace(_LABEL, name="other_label", description="The other topic."),
        Column("correlation", "double", "Pearson's correlation of their tags. NULL if one tags every text or none."),
        Column("texts", "long", "The number of texts that have both tags.", False),
        replace(KNOWN_AT, description="When the last year with tags closed. A later one changes the row."),
    ),
)

TOPIC_YEARLY_PAIRS = Table(
    name="topic_yearly_pairs",
    row="The texts of one year that have two tags, which `topic_correlations` adds up. A tag also pairs with itself.",
    key=("year", "label", "other_label"),
    time="year",
    columns=(
        YEAR,
        *TOPIC_CORRELATIONS.pick("label", "other_label", "texts"),
        Column("all_texts", "long", "The number of the year's texts that got probabilities.", False),
        CLOSED_AT,
    ),
)
