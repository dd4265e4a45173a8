"""The hidden tables of `ingest`: the files that it has read, and each file's own version, or copy, of each row."""

from dataclasses import replace
from functools import cache

from finlake.schemas.columns import MEMBER, SOURCE
from finlake.schemas.table import Column, Table

_FILLED_BY = "finlake ingest"

COMMAND = Column("command", "string", "What the file was ingested as: `filings`, `calls`, `prices` and so on.")
FILE_DIGEST = Column("file_digest", "string", "A hash of the file's bytes once unpacked. NULL if unknown.")
MODIFIED = Column("modified", "double", "When the file was last changed, in seconds since 1970.")
PLACE = ["source", "member", "command"]
"""These columns say where a copy came from. Each such place has at most one copy of a row."""

SIGNATURE = (
    Column("stored_bytes", "long", "The size of the file on its storage, before it is unpacked."),
    Column("change_tag", "string", "The file's modification time or ETag, as its storage reports it."),
    Column("reader_version", "string", "The version of the code that read the file."),
    Column("reader_options", "string", "The options that it was read with, or a hash of them. Empty for none."),
)
"""A file is not read again while all of these stay the same. `finlake remove` sets them to NULL in `FILES`."""

COPY_DETAILS = (
    SOURCE,
    MEMBER,
    COMMAND,
    *SIGNATURE,
    FILE_DIGEST,
    MODIFIED,
    Column("may_be_cut", "boolean", "It is the last row of a file that may have been cut off."),
    Column("given", "string", "The details that options or a --details table supplied, as JSON."),
)
"""The columns that a copy has besides those of its row."""

FILES = Table(
    name="_copies/files",
    row="One version of a file, or of a member of a zip archive, that was read to its end.",
    key=("source", "member", "command", "read_no", "file_digest"),
    filled_by=_FILLED_BY,
    columns=(
        SOURCE,
        MEMBER,
        COMMAND,
        *SIGNATURE,
        FILE_DIGEST,
        Column("unpacked_bytes", "long", "The size of the file once it is unpacked."),
        Column("has_end", "boolean", "A closing tag or a last line break shows that the file is complete."),
        Column(
            "checksums", "string", "Of ever longer prefixes of the file, if it is one document that may be cut off."
        ),
        Column("read_no", "long", "Higher for a version that was ingested later."),
    ),
)


@cache
def copies_of(table: Table) -> Table:
    """The table of copies. A copy that equals its row in `documents` omits the text and the offsets, to save space."""
    return Table(
        name=f"_copies/{table.name}",
        row=f"One file's copy of one row of {table.name}.",
        key=(*table.key, *PLACE),
        filled_by=_FILLED_BY,
        dropped=table.dropped,
        time=table.time,
        columns=(*(replace(each, nullable=True) for each in table.columns if each.name not in PLACE), *COPY_DETAILS),
    )
