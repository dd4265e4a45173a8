"""What a model is, and how a name becomes one. Nothing here loads weights, so planning stays quick."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from finlake.errors import FinlakeError, UsageError

CLASSES = ("positive", "negative", "neutral")
_SHORT_NAMES = {"pos": "positive", "neg": "negative", "neu": "neutral"}
_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin")


@dataclass(frozen=True)
class Model:
    name: str
    """A hub name, or the absolute path of a folder."""
    revision: str
    """The hub's commit, or a hash of the folder's files."""
    precision: str
    labels: tuple[str, ...]
    """What each output means, in the model's order. Each is one of `CLASSES`."""


def resolve(name: str, revision: str = "main", precision: str = "float32", labels: tuple[str, ...] = ()) -> Model:
    folder = Path(name).expanduser()
    if folder.is_dir():
        name, revision, config = str(folder.resolve()), _folder_hash(folder), folder / "config.json"
    else:
        config = _hub_config(name, revision)
        revision = config.parent.name
    try:
        settings = json.loads(config.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"the model {name} has no readable config.json: {error}") from error
    return Model(name, revision, precision, _labels(name, settings, labels))


def _labels(name: str, config: dict[str, Any], given: tuple[str, ...]) -> tuple[str, ...]:
    """ProsusAI's FinBERT has positive, negative, neutral; Yang's has Neutral, Positive, Negative."""
    by_index = config.get("id2label") or {str(n): f"LABEL_{n}" for n in range(config.get("num_labels", 2))}
    stated = tuple(str(by_index[key]).lower() for key in sorted(by_index, key=int))
    stated = tuple(_SHORT_NAMES.get(label, label) for label in stated)
    is_named = {"positive", "negative"} <= set(stated) <= set(CLASSES)
    if not given and not is_named:
        raise UsageError(
            f"the model {name} calls its outputs {', '.join(stated)}, which does not say which is positive. "
            "Name them in that order, as in --set sentiment.labels=negative,neutral,positive"
        )
    if given and (len(given) != len(stated) or not {"positive", "negative"} <= set(given) <= set(CLASSES)):
        raise UsageError(
            f"sentiment.labels must name the {len(stated)} outputs of {name}, each as positive, negative or "
            "neutral, with the first two among them"
        )
    if given and is_named and given != stated:
        raise UsageError(f"sentiment.labels contradicts {name}, whose outputs are {', '.join(stated)}; unset it")
    return given or stated


def _hub_config(name: str, revision: str) -> Path:
    """The cache comes first, so that a run neither needs the network nor drifts to a newer commit."""
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
        return Path(
            cached
            if isinstance(cached, str)
            else huggingface_hub.hf_hub_download(name, "config.json", revision=revision)
        )
    except Exception as error:  # the hub's client raises a dozen unrelated types
        raise FinlakeError(
            f"the model {name} (revision {revision}) is not a folder, is not cached and could not be downloaded "
            f"({type(error).__name__}). Give a saved copy with --set sentiment.model=FOLDER, try the small model "
            "with --profile demo, or go without one: finlake --set non_gaap.scorers=lexicons run non_gaap_tests"
        ) from error


def _folder_hash(folder: Path) -> str:
    hashes = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in _MODEL_FILES and path.is_file():
            with path.open("rb") as file:
                hashes.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return hashes.hexdigest()[:40]
