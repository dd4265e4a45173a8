"""Vectors of sentences, words and documents."""

from dataclasses import replace

from finlake.schemas.columns import DOC_ID, END, ITEM, MODEL, MODEL_REVISION, START, TOPIC
from finlake.schemas.table import Column, Table, array_of

VECTOR = Column("vector", array_of("float"), "Comparable only with vectors of the same model and revision.", False)

SENTENCE_VECTORS = Table(
    name="sentence_vectors",
    row="The vector of one sentence.",
    key=("doc_id", "start_offset"),
    columns=(DOC_ID, START, MODEL, MODEL_REVISION, VECTOR),
)

WORD_VECTORS = Table(
    name="word_vectors",
    row="One use of a chosen word, in its sentence: the model's top four layers joined, averaged over its pieces.",
    key=("doc_id", "start_offset", "word"),
    columns=(
        DOC_ID,
        START,
        END,
        Column("word", "string", "The word or phrase as you named it, in lower case.", False),
        Column("sentence_offset", "integer", "The `start_offset` of its sentence.", False),
        MODEL,
        MODEL_REVISION,
        VECTOR,
    ),
)

DOCUMENT_VECTORS = Table(
    name="document_vectors",
    row="One method's vector for a section, or for the whole of a call or of a text without sections.",
    key=("doc_id", "item", "method"),
    columns=(
        DOC_ID,
        replace(ITEM, description="The section, as in `sections`. NULL for a whole text."),
        TOPIC,
        Column("method", "string", "`sifi` averages all tokens, and `long` the first token of each window.", False),
        MODEL,
        MODEL_REVISION,
        VECTOR,
    ),
)
