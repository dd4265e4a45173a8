"""The settings that a lake remembers: those that its runs were given, and the commit of each model."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from finlake.engines.session import Session
from finlake.errors import FinlakeError, UsageError
from finlake.schemas.settings import PATH_SETTINGS, PLACEMENT, Settings, setting_fields
from finlake.settings.format_1 import recovered_settings
from finlake.settings.loading import flattened, hint_for, layered
from finlake.store.paths import read_whole, write_whole
from finlake.store.tables import Store

LAKE = "the lake"
"""As the origin of a setting."""
Values = dict[str, Any]
"""Settings by their dotted keys, as JSON has them."""

_NAME = "_settings.json"
_OF_A_MODEL = ("model", "revision", "labels")
"""These mean nothing for another model."""


def remembered(store: Store) -> Values:
    try:
        return dict(json.loads(read_whole(store.root / _NAME)))
    except FileNotFoundError:
        return recovered_settings(store)
    except (ValueError, TypeError) as error:
        raise FinlakeError(f"{store.root / _NAME} is damaged ({error}); mend it, or delete it to forget all") from error


def save_remembered(store: Store, values: Values) -> None:
    with store.lock.guarding():
        write_whole(store.root / _NAME, json.dumps(values, indent=1, sort_keys=True).encode())


def recall(session: Session) -> Values:
    """Fill the gaps in the session's settings from the lake's. Returns all that the lake remembers."""
    known = remembered(session.store)
    given = dict(flattened(session.given.model_dump(exclude_unset=True)))
    session.settings = layered({"this command": given, LAKE: applicable(known, session.given)})
    return known


def applicable(known: Values, given: Settings) -> Values:
    """Less what belongs to a model that is being replaced."""
    fields, kept = setting_fields(), dict(known)
    for key, value in stated(given).items():
        if key.endswith(".model") and value != known.get(key, fields[key].default):
            kept = _without(kept, _companions(key))
    return kept


def stated(settings: Settings) -> Values:
    """Those that were set, and that a lake keeps. Paths are made absolute, as the next command may run elsewhere."""
    values = dict(flattened(settings.model_dump(mode="json", exclude_unset=True, exclude=set(PLACEMENT))))
    for key, value in values.items():
        if value and (key in PATH_SETTINGS or key.endswith(".model")) and (path := Path(value).expanduser()).exists():
            values[key] = str(path.resolve()) if key in PATH_SETTINGS or path.is_dir() else value
    if "modules" in values:
        values["modules"] = list(map(located_module, values["modules"]))
    return values


def located_module(name: str) -> str:
    """A file by its absolute path, or an importable module by its name."""
    return str(Path(name).expanduser().resolve()) if name.endswith(".py") else name


@contextmanager
def remembering(store: Store, values: Values) -> Iterator[None]:
    """From the start of a run, so that one that is killed goes on with them. Those that a job refuses go again."""
    before = remembered(store)
    if values != before:
        save_remembered(store, values)
    try:
        yield
    except UsageError:
        if values != before:
            save_remembered(store, before)
        raise


def forget(store: Store, names: Iterable[str]) -> list[str]:
    """Settings, or whole sections of them. Returns the keys that the lake had."""
    if not store.root.exists():
        raise UsageError(f"there is no lake at {store.root}")
    with store.writing():
        kept = before = remembered(store)
        for name in names:
            keys = [key for key in (*setting_fields(), *before) if key == name or key.startswith(f"{name}.")]
            if not keys:
                raise UsageError(f"there is no setting {name}; {hint_for(name)}")
            kept = _without(kept, _companions(name) if name.endswith(".model") else keys)
        if kept != before:
            save_remembered(store, kept)
    return sorted(before.keys() - kept.keys())


def _companions(model_key: str) -> list[str]:
    return [model_key.removesuffix("model") + name for name in _OF_A_MODEL]


def _without(values: Values, keys: list[str]) -> Values:
    return {key: value for key, value in values.items() if key not in keys}
