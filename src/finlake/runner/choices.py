"""What the settings come to for one job: the values that it may read, and the models that it applies."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, TypeVar

from finlake.errors import UsageError
from finlake.jobs.job import Job, Use
from finlake.models import roles
from finlake.models.model import Model
from finlake.schemas.setting_keys import setting_fields
from finlake.schemas.settings import PATH_SETTINGS, ModelSettings, Section, Settings
from finlake.settings.loading import hint_for

_Section = TypeVar("_Section", bound=Section)


@dataclass(frozen=True)
class Choices:
    settings: Settings
    """Without the settings that the job does not declare."""
    models: dict[str, Model]
    described: dict[str, Any]
    """All of that and the packages' releases, as JSON, for the job's recipe. It names no class or function."""


def choices_of(job: Job, settings: Settings) -> Choices:
    values = {key: setting(settings, key) for name in job.settings for key in _keys_under(name, settings)}
    values |= {key: _contents(key, value) for key, value in values.items() if value and key.endswith(PATH_SETTINGS)}
    models = {name: _model_of(settings, name) for name in in_use(job.models, settings)}
    described = {
        "settings": values,
        "models": {name: asdict(model) for name, model in models.items()},
        "packages": {
            name: each.version for name in in_use(job.packages, settings) for each in distributions(name=name)
        },
    }
    return Choices(_only(settings, set(values)), models, described)


def in_use(declared: Sequence[Use | str], settings: Settings) -> list[str]:
    uses = (Use(each) if isinstance(each, str) else each for each in declared)
    return [each.name for each in uses if holds(each.when, settings)]


def holds(condition: str, settings: Settings) -> bool:
    """`jobs/job.py` says how a condition is written. An empty one always holds."""
    key, _, wanted = condition.partition("=")
    value = setting(settings, key) if key else True
    return wanted in (value if isinstance(value, tuple) else [value]) if wanted else bool(value)


def _model_of(settings: Settings, section: str) -> Model:
    """The model that a section of the settings names, such as `sentiment` or `document_vectors.long`."""
    sections = [key.removesuffix(".model") for key in setting_fields(settings.measures) if key.endswith(".model")]
    if section not in sections:
        raise UsageError(f"{section} is no section of the settings that names a model; those are {', '.join(sections)}")
    chosen = setting(settings, section)
    named = chosen.model, chosen.revision, chosen.precision
    match chosen.role:
        case "classes":
            return roles.classifier(*named, chosen.labels)
        case "labels":
            return roles.labeller(*named, f"{section}.model")
        case "long":
            return roles.long_encoder(*named, chosen.window, chosen.overlap)
        case "numerals":
            return roles.numeral_encoder(*named)
    encoder = {"sentences": roles.sentence_encoder, "words": roles.word_encoder, "sifi": roles.sifi_encoder}[
        chosen.role
    ]
    return encoder(*named, f"{section}.model")


def setting(settings: Settings, key: str) -> Any:
    return reduce(_part, key.split("."), settings)


def _part(section: Any, name: str) -> Any:
    return section[name] if isinstance(section, dict) else getattr(section, name)


def _keys_under(name: str, settings: Settings) -> list[str]:
    """A section's model is left out: the recipe has its commit instead, whichever branch or tag led to that."""
    keys = [key for key in setting_fields(settings.measures) if f"{key}.".startswith(f"{name}.")]
    if not keys:
        raise UsageError(f"a job declares the unknown setting {name}; {hint_for(name)}")
    return [key for key in keys if key == name or key.rpartition(".")[2] not in ModelSettings.model_fields]


def _only(section: _Section, keys: set[str], prefix: str = "") -> _Section:
    kept = section.model_copy()
    for name, value in vars(section).items():
        if isinstance(value, Section):
            vars(kept)[name] = _only(value, keys, f"{prefix}{name}.")
        elif prefix + name == "measures":
            vars(kept)[name] = {each: _only(own, keys, f"measures.{each}.") for each, own in value.items()}
        elif prefix + name not in keys:
            del vars(kept)[name]
    return kept


def _contents(key: str, location: str) -> list[str]:
    """A hash of the file, or of each file in the folder."""
    if not (path := Path(location).expanduser()).exists():
        raise UsageError(f"{key} names {location}, which does not exist")
    hashes = []
    for each in sorted(filter(Path.is_file, [path, *path.rglob("*")])):
        with each.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashes
