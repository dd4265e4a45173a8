"""What a table is. Types are spelled as in Delta's log, which is also Spark's JSON form."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

FORMAT_VERSION = 2
"""Raise it with each migration and each change to the columns of an ingested table."""

DataType = str | dict[str, Any]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    type: DataType
    description: str
    nullable: bool = True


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

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def pick(self, *names: str) -> tuple[Column, ...]:
        return tuple(self.columns[self.names.index(name)] for name in names)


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


def array_of(element: DataType) -> dict[str, Any]:
    return {"type": "array", "elementType": element, "containsNull": True}


TEXT_MAP = {"type": "map", "keyType": "string", "valueType": "string", "valueContainsNull": True}
