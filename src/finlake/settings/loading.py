"""Loading settings from `--set`, the environment, a profile and the lake. The first of these with a value wins."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from finlake.errors import SECRET_NAME, UsageError, keep_secret
from finlake.schemas.setting_keys import measures_in, setting_fields
from finlake.schemas.settings import Settings

PROFILES = ("local", "demo", "demo-all", "gpu", "cluster", "themes")
_PREFIX = "FINLAKE_"
_SPARK_CONF = "spark.conf."
_MEASURE_NAME = re.compile("[a-z][a-z0-9_]{0,39}")

Layers = dict[str, dict[str, Any]]
"""For each source of settings, in order of precedence, its values by their dotted keys."""


class _Layered(BaseSettings, Settings):
    # A list is written with commas, and not as JSON.
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_nested_delimiter="__", enable_decoding=False)

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return tuple(InitSettingsSource(cls, _nested(values)) for values in init_settings()["layers"].values())


def load_settings(
    profile: str | None = None, overrides: Mapping[str, object] | None = None, default_profile: str = "local"
) -> Settings:
    """Load the settings that a command is given. `settings.memory` adds those that the lake remembers."""
    return layered(given_layers(profile, overrides, default_profile))


def given_layers(profile: str | None, overrides: Mapping[str, object] | None, default_profile: str) -> Layers:
    profile = profile or os.environ.get(_PREFIX + "PROFILE") or default_profile
    return {
        "--set": dict(flattened(overrides or {})),
        "the environment": _environment(),
        f"the profile {profile}": dict(flattened(_read_profile(profile))),
    }


def layered(layers: Layers) -> Settings:
    known = setting_fields(measures_in(key for values in layers.values() for key in values))
    for origin, values in layers.items():
        for name in (name for name in measures_in(values) if not _MEASURE_NAME.fullmatch(name)):
            fitting = re.sub(r"^(?=\d)", "topic_", "_".join(re.findall("[a-z0-9]+", name.lower())))[:40]
            raise UsageError(
                f"{origin} has a measure named {name!r}, which cannot begin a column's name. Use up to 40 small "
                f"letters, digits and _, with a letter first, as in measures.{fitting or 'tariffs'}"
            )
        for key, value in values.items():
            if key.startswith(_SPARK_CONF):
                keep_secret(str(value) if SECRET_NAME.search(key) else None)
            elif key not in known:
                raise UsageError(f"{origin} has the unknown setting {key}; {hint_for(key)}")
    try:
        return _Layered(layers=layers)  # type: ignore[call-arg]
    except ValidationError as error:
        faults = (f"{_key(fault['loc'], known)} is {fault['input']!r}: {fault['msg']}" for fault in error.errors())
        raise UsageError("; ".join(faults)) from error


def hint_for(unknown_key: str) -> str:
    names = measures_in([re.sub(r"^measure\.", "measures.", unknown_key)])
    if unknown_key.startswith("measures") and unknown_key.count(".") < 2:
        return "a measure is set as measures.NAME.terms or measures.NAME.model"
    close = difflib.get_close_matches(unknown_key, setting_fields(names), n=1)
    return f"did you mean {close[0]}?" if close else "`finlake settings` lists them all"


def flattened(tree: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _nested(values: Mapping[str, object]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in values.items():
        *sections, name = key.split(".", 2 if key.startswith(_SPARK_CONF) else -1)  # a Spark option keeps its dots
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = value
    return tree


def _key(place: tuple[int | str, ...], known: Mapping[str, object]) -> str:
    """Find the setting in the location of a pydantic error, which may continue into the setting's value."""
    keys = (".".join(map(str, place[:length])) for length in range(1, len(place) + 1))
    return next(key for key in keys if key in known)


def _read_profile(profile: str) -> dict[str, Any]:
    file = files("finlake.conf") / f"{profile}.toml" if profile in PROFILES else Path(profile).expanduser()
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(
            f"the profile {profile} is neither one of {', '.join(PROFILES)} nor a readable file"
        ) from error
    except ValueError as error:
        raise UsageError(f"the profile {profile} is not TOML in UTF-8: {error}") from error


def _environment() -> dict[str, Any]:
    """Read the FINLAKE_ variables. Likely typos are kept, to be reported, but not Kubernetes' FINLAKE_PORT and such."""
    keys = (name.removeprefix(_PREFIX).lower().replace("__", ".") for name in os.environ if name.startswith(_PREFIX))
    known = [*setting_fields(), "profile"]
    meant = (key for key in keys if key != "profile" and ("." in key or difflib.get_close_matches(key, known, 1, 0.8)))
    return dict.fromkeys(meant) | dict(flattened(EnvSettingsSource(_Layered)()))
