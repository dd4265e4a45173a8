"""What a table is. Types are spelled as in Delta's log, which is also Spark's JSON form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from finlake.errors import UsageError

FORMAT_VERSION = 3
"""Raise it with each migration and each change to the columns of an ingested table."""

DataType = str | dict[str, Any]
NAME = re.compile("[a-z][a-z0-9_]{0,62}")
"""Of a table or a column. Such a name means the same to every file system and SQL engine."""
_SIMPLE_TYPES = ("string", "long", "integer", "double", "float", "boolean", "date", "timestamp", "binary")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    type: DataType
    """`double`, `long`, `string` and so on, or a list such as `array<float>`."""
    description: str = ""
    nullable: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.type, str) and (listed := re.fullmatch(r"array<(\w+)>", self.type)):
            object.__setattr__(self, "type", array_of(listed[1]))


AVAILABLE_ON = Column("available_on", "date", "The day of the document's `available_at`, in UTC. NULL if it has none.")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    row: str
    """What one row means."""
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    filled_by: str | None = None
    """The command that fills a source table. Tables that a job builds have none."""
    dropped: tuple[str, ...] = ()
    """The columns that a source table had in earlier releases. A migration deletes these, and no others."""
    features: tuple[str, ...] = ()
    """The columns that the table `features` takes from it, as its job declares."""
    time: str = ""
    """The date, timestamp or year by which its files are laid out, if it has one of its own."""

    def __post_init__(self) -> None:
        """Users write lists, or a key of one column as its name."""
        object.__setattr__(self, "key", (self.key,) if isinstance(self.key, str) else tuple(self.key))
        object.__setattr__(self, "columns", tuple(self.columns))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_by_document(self) -> bool:
        """Whether each row belongs to one document, and is stored at that document's place in time."""
        has_documents = "doc_id" in self.key and self.pick("doc_id")[0].type == "string"
        return has_documents and bool(self.time or not self.filled_by)

    @property
    def is_by_year(self) -> bool:
        """Whether its `time` is a year. Such a row counts as one of 1 January."""
        return bool(self.time) and self.pick(self.time)[0].type == "integer"

    @property
    def time_column(self) -> str:
        """Empty for a table that is not laid out by time."""
        return self.time or (AVAILABLE_ON.name if self.is_by_document else "")

    @property
    def stored_columns(self) -> tuple[Column, ...]:
        """With `available_on` where the table needs it. The runner fills that in, and no job sees it."""
        return (*self.columns, *[AVAILABLE_ON] * (self.is_by_document and not self.time))

    @property
    def stored_names(self) -> list[str]:
        return [column.name for column in self.stored_columns]

    def pick(self, *names: str) -> tuple[Column, ...]:
        return tuple(self.columns[self.names.index(name)] for name in names)

    def check(self) -> None:
        for name in (name for name in (self.name, *self.names) if not NAME.fullmatch(name)):
            raise UsageError(f"the name {name} must have only small letters, digits and _, and begin with a letter")
        if len(set(self.names)) < len(self.names) or {"reject_reason", AVAILABLE_ON.name} & set(self.names):
            raise UsageError(f"each column of {self.name} needs a name of its own, not reject_reason or available_on")
        if not self.key or not set(self.key) <= set(self.names):
            raise UsageError(f"the key of {self.name} must name one or more of its columns")
        for column in self.columns:
            kind = column.type.get("elementType") if isinstance(column.type, dict) else column.type
            if not (isinstance(kind, dict | None) or kind in _SIMPLE_TYPES):
                raise UsageError(f"{column.name} has the type {kind}; choose from {', '.join(_SIMPLE_TYPES)}")


def table_from(saved: dict[str, Any]) -> Table:
    """The reverse of `dataclasses.asdict`."""
    fields: dict[str, Any] = saved | {"columns": [Column(**each) for each in saved["columns"]]}
    return Table(**fields)


def struct(columns: Iterable[Column], *, lenient: bool = False) -> dict[str, Any]:
    """The schema of these columns. A lenient one allows NULL everywhere, for rows not yet checked."""
    fields = [
        {
            "name": column.name,
            "type": column.type,
            "nullable": lenient or column.nullable,
            "metadata": {"comment": column.description} if column.description else {},
        }
        for column in columns
    ]
    return {"type": "struct", "fields": fields}


def columns_in(schema: dict[str, Any]) -> tuple[Column, ...]:
    """The reverse of `struct`."""
    fields = schema["fields"]
    return tuple(Column(f["name"], f["type"], f["metadata"].get("comment", ""), f["nullable"]) for f in fields)


def array_of(element: DataType) -> dict[str, Any]:
    return {"type": "array", "elementType": element, "containsNull": True}


TEXT_MAP = {"type": "map", "keyType": "string", "valueType": "string", "valueContainsNull": True}
