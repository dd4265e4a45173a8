"""The tables of the model that learns where sentences and list items begin and end."""

from finlake.schemas.columns import FINGERPRINT, SOURCE
from finlake.schemas.table import Column, Table, array_of, struct

_SPANS = array_of(struct([Column("start", "integer", "", False), Column("end", "integer", "", False)], lenient=True))

O, B, I, E, S = range(5)  # noqa: E741
"""The tag of a token: Outside any span, at its Beginning, Inside it, at its End, or a Single-token span."""
ITEM_TAGS = 4
"""Add this to a sentence's tag B, I, E or S to get the same tag for a list item."""
TAGS = 9
CUES = 11
"""How many hashed features a token has."""
BUCKETS = 1 << 16

BOUNDARY_LABELS = Table(
    name="boundary_labels",
    row="A text of yours in which every sentence is marked, and perhaps every list item.",
    key=("digest",),
    filled_by="finlake ingest labels boundaries FILE",
    columns=(
        Column("digest", "string", "A hash of the text.", False),
        Column("text", "string", "Unchanged.", False),
        Column("sentences", _SPANS, "Each sentence's `start` and exclusive `end`, in characters from 0.", False),
        Column("items", _SPANS, "Each list item's `start` and exclusive `end`, at any depth.", False),
        Column("split", "string", "`train`, `valid` or `test`. NULL if your file does not say."),
        SOURCE,
    ),
)

BOUNDARY_MODEL = Table(
    name="boundary_model",
    row="The model that finds sentences and list items, and its exact-span F1 beside that of the rules.",
    key=("fingerprint",),
    columns=(
        FINGERPRINT,
        Column("method", "string", "`tagger` or `window`.", False),
        Column("sentences", "integer", "The number of sentences that it was trained on.", False),
        Column("items", "integer", "The number of list items that it was trained on.", False),
        Column("epochs", "integer", "The epoch that scored best on the validation text.", False),
        Column("valid_f1", "double", "The model's F1 over the sentences and items of the validation text.", False),
        Column("test_f1", "double", "The model's F1 on the `test` texts. NULL if there are none."),
        Column("rules_valid_f1", "double", "The rules' F1 on the validation text.", False),
        Column("rules_test_f1", "double", "The rules' F1 on the `test` texts."),
    ),
)
