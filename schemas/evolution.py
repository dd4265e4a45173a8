"""How the columns of a stored table differ from those that this release declares."""

from dataclasses import dataclass
from typing import Any

from finlake.schemas.table import Column, DataType, Table

_WIDER_TYPES = {
    "byte": ("short", "integer", "long", "double"),
    "short": ("integer", "long", "double"),
    "integer": ("long", "double"),
    "float": ("double",),
}
"""For each type, the wider types as which Spark and DuckDB can read its files with no value changed."""


@dataclass(frozen=True)
class Difference:
    gained: tuple[Column, ...]
    widened: tuple[str, ...]
    """Columns that now have a wider type or further struct fields, or that now allow NULL."""
    lost: tuple[str, ...]
    """Columns that are stored, but no longer declared."""
    conflicting: tuple[str, ...]
    """Columns that the stored rows cannot fill: the type is incompatible, or the column is new and allows no NULL."""

    def __bool__(self) -> bool:
        return bool(self.gained or self.widened or self.lost or self.conflicting)

    def __str__(self) -> str:
        parts = {
            "gains": [column.name for column in self.gained],
            "widens": self.widened,
            "loses": self.lost,
            "changes": self.conflicting,
        }
        return "; ".join(f"{verb} {', '.join(names)}" for verb, names in parts.items() if names)


def difference(stored: dict[str, Any], table: Table) -> Difference:
    """Compare `table` with a schema from Delta's log. Columns that a user added to an ingested table are ignored."""
    fields = {each["name"]: each for each in stored["fields"]}
    gained, widened, conflicting = [], [], []
    for column in table.stored_columns:
        if not (field := fields.get(column.name)):
            gained += [column] * column.nullable
            conflicting += [column.name] * (not column.nullable)
        elif not _fits(field["type"], column.type):
            conflicting.append(column.name)
        elif shape(field["type"]) != shape(column.type) or column.nullable > field["nullable"]:
            widened.append(column.name)
    undeclared = (name for name in fields if name not in table.stored_names)
    lost = [name for name in undeclared if not table.filled_by or name in table.dropped]
    return Difference(tuple(gained), tuple(widened), tuple(lost), tuple(conflicting))


def shape(kind: DataType) -> str:
    """The type as a string, without the comments of its fields."""
    if isinstance(kind, str):
        return kind
    return f"{kind['type']}<{','.join(f'{name}:{shape(part)}' for name, part in _parts(kind).items())}>"


def _fits(stored: DataType, declared: DataType) -> bool:
    if isinstance(stored, str) or isinstance(declared, str):
        return stored == declared or (isinstance(stored, str) and declared in _WIDER_TYPES.get(stored, ()))
    wanted = _parts(declared)
    return stored["type"] == declared["type"] and all(
        name in wanted and _fits(part, wanted[name]) for name, part in _parts(stored).items()
    )


def _parts(kind: dict[str, Any]) -> dict[str, DataType]:
    if kind["type"] == "struct":
        return {each["name"]: each["type"] for each in kind["fields"]}
    return {name: kind[name] for name in ("elementType", "keyType", "valueType") if name in kind}
