"""One file's copy of one row."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Place = tuple[str, str, str]
"""The file, the member of a zip archive, and the command. A place has at most one copy of a row."""


@dataclass(eq=False, kw_only=True)
class Copy:
    source: str
    content: str
    """The row as JSON, without NULLs, without where it came from, and without a document's text."""
    member: str | None = None
    command: str | None = None
    """None for a row that a table shows."""
    text: str | None = None
    digest: str | None = None
    """Of a document. A stored copy that has a digest and no text is the same as the document that is shown."""
    source_stamp: str | None = None
    stored_bytes: int | None = None
    change_tag: str | None = None
    reader_version: str | None = None
    reader_options: str | None = None
    file_digest: str | None = None
    modified: float | None = None
    may_be_cut: bool | None = None
    has_lost_end: bool | None = None
    """It may be cut, and its file showed before that it was whole."""
    given: str | None = None
    line: str | None = None
    """Where a person finds it in a file that was just read."""
    outdated_by: Sequence[str] | None = None
    """The files that once had the bytes of this copy's file, and have changed since, and the copies of those."""
    withdrawn: str | None = None
    """Why it is to go: `removed` as the user asks, or `renamed` as its file now has the row under another key."""

    @property
    def place(self) -> Place:
        return self.source, self.member or "", self.command or ""

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.source, self.member]))

    @property
    def identity(self) -> str:
        """Equal for copies that say the same."""
        return self.digest or self.content

    @property
    def lacks_text(self) -> bool:
        return self.digest is not None and self.text is None

    @cached_property
    def values(self) -> dict[str, Any]:
        return dict(json.loads(self.content))
