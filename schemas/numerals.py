"""Numerals, and the entities that they quantify."""

from dataclasses import replace

from finlake.schemas.columns import DOC_ID, END, FINGERPRINT, ITEM, MODEL, MODEL_REVISION, SOURCE, START
from finlake.schemas.table import Column, Table, array_of

MASK = "\ufffc"
"""Stands for the target numeral in a text that goes to a model, whose own mask token then takes its place."""

_ENTITY = (
    Column("entity", "string", "What the numeral quantifies: `revenue` in `revenue fell 20%`. NULL if none is found."),
    Column("entity_start", "integer", "The entity's first character in `documents.text`."),
    Column("entity_end", "integer", "The offset just after its last character."),
)
_VECTOR = Column("vector", array_of("float"), "The last layer's state of the masked numeral.", False)

NUMERALS = Table(
    name="numerals",
    row="One numeral in a sentence of prose, with the entity that rules attach it to.",
    key=("doc_id", "start_offset"),
    columns=(
        DOC_ID,
        ITEM,
        START,
        END,
        Column("text", "string", "As written, such as `$1.2 billion`.", False),
        Column(
            "value", "double", "In `unit`, with the scale applied: 1.2e9, or 20 for `20%`. NULL for `1/2` or `2.1.3`."
        ),
        Column("unit", "string", "A currency's code, `%`, `pp`, `bp`, `x`, `share`, or `year`, `month` and so on."),
        Column(
            "scale", "double", "What the written figure was multiplied by: 1e9 for `billion`, 0.01 for `cents`.", False
        ),
        Column(
            "kind",
            "string",
            "`money`, `per_share`, `percent`, `points`, `multiple` or `quantity`; or, with no entity, `duration`, "
            "`date` or `reference`.",
            False,
        ),
        *_ENTITY,
        Column("figure_start", "integer", "The first character of the figure alone, such as `1.2`.", False),
        Column("figure_end", "integer", "The offset just after its last character.", False),
        Column("sentence_offset", "integer", "The `start_offset` of its sentence.", False),
    ),
)

NUMERAL_LABELS = Table(
    name="numeral_labels",
    row="Your label of the entity that a numeral belongs to. A numeral may have several.",
    key=("text", "numeral_start", "numeral_end", "entity_start", "entity_end", "split"),
    filled_by="finlake ingest labels numerals FILE",
    columns=(
        Column("text", "string", "The sentence or paragraph.", False),
        Column("numeral_start", "integer", "The numeral's first character in it, counted from 0.", False),
        Column("numeral_end", "integer", "The offset just after its last character.", False),
        Column("entity_start", "integer", "The entity's first character.", False),
        Column("entity_end", "integer", "The offset just after its last character.", False),
        Column("split", "string", "`train`, `valid` or `test`. NULL if your file does not say."),
        SOURCE,
    ),
)

NUMERAL_MODEL = Table(
    name="numeral_model",
    row="The span model that attaches numerals to entities, and its token F1 beside that of the rules.",
    key=("fingerprint",),
    columns=(
        FINGERPRINT,
        replace(MODEL, description="The encoder that tuning began from."),
        MODEL_REVISION,
        Column("train_labels", "integer", "The number of labels that it was trained on.", False),
        Column("valid_labels", "integer", "The number of validation labels, which chose the epoch.", False),
        Column("test_labels", "integer", "The number of test labels, which only measure the model.", False),
        Column("epochs", "integer", "The epoch that scored best on the `valid` labels.", False),
        Column("valid_f1", "double", "The model's mean F1 over an entity's words, on the `valid` labels.", False),
        Column("test_f1", "double", "The model's F1 on the `test` labels. NULL if there are none."),
        Column("rules_valid_f1", "double", "The rules' F1 on the `valid` labels.", False),
        Column("rules_test_f1", "double", "The rules' F1 on the `test` labels."),
    ),
)

NUMERAL_ATTACHMENTS = Table(
    name="numeral_attachments",
    row="One quantity of `numerals`, with the entity and the vector that the span model gives it.",
    key=("doc_id", "start_offset"),
    columns=(
        DOC_ID,
        START,
        *_ENTITY,
        Column("probability", "double", "The model's probability that the entity is exactly this span.", False),
        FINGERPRINT,
        _VECTOR,
    ),
)

NUMERAL_VECTORS = Table(
    name="numeral_vectors",
    row="One quantity of `numerals`, with its vector by the encoder before any training on attachment.",
    key=("doc_id", "start_offset"),
    columns=(DOC_ID, START, MODEL, MODEL_REVISION, _VECTOR),
)

COUNTED_KINDS = ("money", "per_share", "percent", "points")

DOCUMENT_CUES = Table(
    name="document_cues",
    row="Counts and sizes of the numerals in one document's prose, and the time of day that its greetings suggest.",
    key=("doc_id",),
    columns=(
        DOC_ID,
        Column("words", "long", "Words of prose, numerals included."),
        Column("numerals", "long", "The number of quantities: numerals other than dates, durations and references."),
        *(Column(f"{kind}_numerals", "long", f"The number of `{kind}` numerals.") for kind in COUNTED_KINDS),
        Column("median_percent", "double", "The median size of its percentages."),
        Column("median_dollars", "double", "The median size of its amounts in USD."),
        Column(
            "late_in_day",
            "double",
            "From -1 if it says only `good morning` and the like, to 1 if only `good afternoon` or `good evening`.",
        ),
    ),
)
