"""Who said what in an earnings call, and in what tone."""

from finlake.schemas.columns import DOC_ID, END, START
from finlake.schemas.non_gaap import SCORER, TONES
from finlake.schemas.table import Column, Table

TURN = (
    Column("speaker", "string", "The name as written. NULL where the vendor gives none."),
    Column("title", "string", "The speaker's firm or position, as written."),
    Column("role", "string", "`executive`, `analyst` or `operator`. NULL if neither stated nor clear."),
    Column("part", "string", "`prepared` or `qa`.", False),
    Column("is_role_stated", "boolean", "True if the file gives the role, false if it was inferred.", False),
    Column("is_part_stated", "boolean", "True if the file marks the part, false if it was inferred.", False),
    START,
    END,
)

CALL_TURNS = Table(
    name="call_turns",
    row="One speaker's turn in a call.",
    key=("doc_id", "turn_no"),
    columns=(
        DOC_ID,
        Column("turn_no", "integer", "Counts the call's turns from 1.", False),
        *TURN,
        Column("text", "string", "What was said, with one paragraph on each line.", False),
    ),
)

CALL_TONE = Table(
    name="call_tone",
    row="One scorer's tone for one part of a call and one role, with and without non-GAAP sentences.",
    key=("doc_id", "part", "role", "scorer"),
    columns=(
        DOC_ID,
        Column("part", "string", "`prepared`, `qa`, or `all` for both.", False),
        Column("role", "string", "`executive`, `analyst`, `operator`, `unknown`, or `all` for every role.", False),
        SCORER,
        *TONES,
    ),
)
