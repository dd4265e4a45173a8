"""What `ingest` keeps beside the tables that it fills: the files that it has read, and each file's copy of each row."""

from dataclasses import replace
from functools import cache

from finlake.schemas.columns import MEMBER, SOURCE
from finlake.schemas.table import Column, Table

_FILLED_BY = "finlake ingest"

COMMAND = Column("command", "string", "What the file was ingested as: `filings`, `calls`, `prices` and so on.")
STAMP = Column("stamp", "string", "The file's size and time, and the reader's version and options. NULL once removed.")
FILE_DIGEST = Column("file_digest", "string", "A hash of the file's bytes once unpacked. NULL if unknown.")
MODIFIED = Column("modified", "double", "When the file was last changed, in seconds since 1970.")
PLACE = ["source", "member", "command"]
"""A place has at most one copy of a row."""

FILES = Table(
    name="_copies/files",
    row="One version of a file, or of a member of a zip archive, that was ingested to its end.",
    key=("source", "member", "command", "read_no", "file_digest"),
    filled_by=_FILLED_BY,
    columns=(
        SOURCE,
        MEMBER,
        COMMAND,
        STAMP,
        FILE_DIGEST,
        Column("file_size", "long", "Its bytes once unpacked."),
        Column("has_end", "boolean", "It shows that it is whole, by a closing tag or a table's last line break."),
        Column("marks", "string", "Of one document without an end: checksums of ever longer starts of the file."),
        Column("read_no", "long", "Higher for a version that was ingested later."),
    ),
)


@cache
def copies_of(table: Table) -> Table:
    """Of a document that is the same as its row in `documents`, the copy lacks the text and the offsets."""
    return Table(
        name=f"_copies/{table.name}",
        row=f"One file's copy of one row of {table.name}.",
        key=(*table.key, *PLACE),
        filled_by=_FILLED_BY,
        dropped=table.dropped,
        columns=(
            *(replace(column, nullable=True) for column in table.columns if column.name not in PLACE),
            SOURCE,
            MEMBER,
            COMMAND,
            STAMP,
            FILE_DIGEST,
            MODIFIED,
            Column("may_be_cut", "boolean", "It stood at the end of a file that does not show that it is whole."),
            Column("given", "string", "What options or a side table added to the file, as JSON."),
        ),
    )
