"""Settings from a profile, then the environment, then `--set`. A later source wins."""

import difflib
import logging
import os
import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from finlake.errors import SECRET_NAME, UsageError, keep_secret
from finlake.schemas.settings import Settings, setting_fields

PROFILES = ("local", "demo", "demo-all", "gpu", "cluster")
_PREFIX = "FINLAKE_"
_FREE_FORM = "spark.conf."

log = logging.getLogger(__name__)


def load_settings(
    profile: str | None = None, overrides: Mapping[str, object] | None = None, default_profile: str = "local"
) -> Settings:
    profile = profile or os.environ.get(_PREFIX + "PROFILE") or default_profile
    known = setting_fields()
    tree: dict[str, Any] = {}
    for origin, pairs in (
        (f"the profile {profile}", _flatten(_read_profile(profile))),
        ("the environment", _environment(list(known))),
        ("--set", _flatten(overrides or {})),
    ):
        for key, value in pairs:
            if key.startswith(_FREE_FORM):
                path = ["spark", "conf", key.removeprefix(_FREE_FORM)]
                keep_secret(str(value) if SECRET_NAME.search(key) else None)
            elif key in known:
                path = key.split(".")
            else:
                close = difflib.get_close_matches(key, known, n=1)
                hint = f"did you mean {close[0]}?" if close else "`finlake settings` lists them all"
                raise UsageError(f"{origin} has the unknown setting {key}; {hint}")
            branch = tree
            for name in path[:-1]:
                branch = branch.setdefault(name, {})
            branch[path[-1]] = value
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        faults = (f"{_key(fault['loc'], known)} is {fault['input']!r}: {fault['msg']}" for fault in error.errors())
        raise UsageError("; ".join(faults)) from error


def _key(place: tuple[int | str, ...], known: Mapping[str, object]) -> str:
    """pydantic's place of a fault goes on past the setting, into its value."""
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


def _flatten(tree: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _environment(known: list[str]) -> Iterator[tuple[str, object]]:
    for name, value in os.environ.items():
        key = name.removeprefix(_PREFIX).lower().replace("__", ".")
        if not name.startswith(_PREFIX) or key == "profile":
            continue
        if "." in key or difflib.get_close_matches(key, [*known, "profile"], cutoff=0.8):
            yield key, value
        else:  # Kubernetes sets FINLAKE_PORT and the like for a service of that name
            log.debug("%s is not a setting and is ignored", name)
