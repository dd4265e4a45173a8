"""Documents cut into sections and sentences, and the sentences' scores."""

from dataclasses import replace

from finlake.schemas.columns import DOC_ID, END, ITEM, START, TOPIC
from finlake.schemas.table import Column, Table

SECTIONS = Table(
    name="sections",
    row="One Item of a 10-K or 10-Q, one main section of a prospectus, or one ready-made section.",
    key=("doc_id", "item", "origin"),
    columns=(
        DOC_ID,
        replace(
            ITEM, description="`1A` in a 10-K, `I.2` in a 10-Q, `use_of_proceeds` in a prospectus.", nullable=False
        ),
        TOPIC,
        Column(
            "origin",
            "string",
            "`filed`: what stands under the Item's heading. `recovered`: the text that a pointer there leads to.",
            False,
        ),
        Column(
            "status",
            "string",
            "`found`; `pointer` if it only says where the text is; `not_applicable` if it says there is none; "
            "`missing` if the form had this Item and no heading was found; `suspect` if its bounds are in doubt.",
            False,
        ),
        Column("is_preferred", "boolean", "The row to use for this Item: the recovered one if there is one.", False),
        replace(START, nullable=True),
        replace(END, nullable=True),
        Column("text", "string", "The section from its heading on, tables included. NULL if it has no heading."),
    ),
)

SENTENCES = Table(
    name="sentences",
    row="One sentence of prose: of an Item where the document has Items, else of the whole text.",
    key=("doc_id", "start_offset"),
    columns=(
        DOC_ID,
        ITEM,
        TOPIC,
        START,
        END,
        Column("text", "string", "Exactly the characters of `documents.text` between the offsets.", False),
    ),
)

PROBABILITIES = (
    Column("positive", "double", "Probability that the text is positive.", False),
    Column("negative", "double", "Probability that the text is negative.", False),
    Column("neutral", "double", "Probability that the text is neutral. NULL if the model has no such class."),
)

SENTENCE_SENTIMENT = Table(
    name="sentence_sentiment",
    row="The sentiment model's class probabilities for one sentence.",
    key=("doc_id", "start_offset"),
    columns=(
        DOC_ID,
        START,
        Column("model", "string", "The model's hub name or folder.", False),
        Column("model_revision", "string", "The hub's commit, or a hash of the folder's files.", False),
        *PROBABILITIES,
    ),
)
