"""Learned bounds of sentences and list items."""

from finlake.schemas.columns import FINGERPRINT, SOURCE
from finlake.schemas.table import Column, Table, array_of, struct

_SPANS = array_of(struct([Column("start", "integer", "", False), Column("end", "integer", "", False)], lenient=True))

O, B, I, E, S = range(5)  # noqa: E741
"""A token is outside any span, or begins one, is inside it, ends it, or is all of it."""
ITEM_TAGS = 4
"""Added to a sentence's tags, it gives those of a list item."""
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
        Column("sentences", _SPANS, "Each one's `start`, counted from 0, and the character after its `end`.", False),
        Column("items", _SPANS, "The same for list items of any depth.", False),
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
        Column("sentences", "integer", "The sentences that it learnt from.", False),
        Column("items", "integer", "The list items that it learnt from.", False),
        Column("epochs", "integer", "The pass that did best on the `valid` text.", False),
        Column("valid_f1", "double", "Over sentences and items of the text that chose the pass.", False),
        Column("test_f1", "double", "Over those of the `test` texts. NULL without any."),
        Column("rules_valid_f1", "double", "The rules' F1 on the `valid` text.", False),
        Column("rules_test_f1", "double", "The rules' F1 on the `test` texts."),
    ),
)
