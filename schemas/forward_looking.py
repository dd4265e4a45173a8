"""Sentences that state an expectation, a plan or a forecast."""

from finlake.schemas.columns import DOC_ID, END, ITEM, START
from finlake.schemas.table import Column, Table

FORWARD_LOOKING_SENTENCES = Table(
    name="forward_looking_sentences",
    row="One row of `sentences` that states an expectation, a plan or a forecast. No analyst's or operator's does.",
    key=("doc_id", "start_offset"),
    columns=(
        DOC_ID,
        ITEM,
        START,
        END,
        Column("cue", "string", "The words that show it, in lower case, such as `expects`, `will` or a year.", False),
    ),
)

DOCUMENT_OUTLOOK = Table(
    name="document_outlook",
    row="How much of one document looks forward, and in what tone. A document without sentences has no row.",
    key=("doc_id",),
    columns=(
        DOC_ID,
        Column("sentences", "long", "All its sentences of prose. In a call, those of every speaker.", False),
        Column("forward_looking_sentences", "long", "How many of those sentences look forward.", False),
        Column("forward_looking_share", "double", "The share of the document's sentences that look forward.", False),
        Column("forward_looking_tone", "double", "Word-list tone of the sentences that look forward. NULL if none do."),
        Column("lexicon", "string", "The word list. If none is available, this and the tone are NULL."),
    ),
)
