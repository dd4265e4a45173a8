"""The settings by their dotted keys, as `--set`, the lake's memory and the manual name them."""

import re
from collections.abc import Iterable

from pydantic.fields import FieldInfo

from finlake.schemas.settings import MeasureSettings, Section, Settings


def setting_fields(measures: Iterable[str] = ()) -> dict[str, FieldInfo]:
    """Every setting by its dotted key, with those of the measures that have these names."""
    fields = _fields_of(Settings, "")
    del fields["measures"]
    for name in measures:
        fields |= _fields_of(MeasureSettings, f"measures.{name}.")
    return fields


def measures_in(keys: Iterable[str]) -> list[str]:
    """The names of the measures that these dotted keys belong to."""
    return list(dict.fromkeys(found[1] for key in keys if (found := re.match(r"measures\.([^.]*)", key))))


def _fields_of(section: type[Section], prefix: str) -> dict[str, FieldInfo]:
    fields: dict[str, FieldInfo] = {}
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            fields |= _fields_of(field.annotation, f"{prefix}{name}.")
        else:
            fields[prefix + name] = field
    return fields
