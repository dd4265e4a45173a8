"""The row describes the span model of Shi and others (2023), fine-tuned on users' labels."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row
from finlake.jobs.common.fitting import model_rows
from finlake.jobs.job import Context, job
from finlake.models.model import Model
from finlake.runtime.progress import log
from finlake.schemas.numerals import NUMERAL_LABELS, NUMERAL_MODEL
from finlake.udfs.numerals.attachment import entities, token_f1
from finlake.udfs.numerals.extraction import figure_in, numerals
from finlake.udfs.numerals.masking import in_masked, in_sentence, masked

if TYPE_CHECKING:
    from finlake.models.attachment_training import Attach


_MAX_LABELS = 100_000
_MIN_LABELS = 10


@dataclass(frozen=True)
class Trainer:
    model: Model
    epochs: int
    seed: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        from finlake.models.attachment_training import train

        training, valid, test = _splits(rows.sort_by([(name, "ascending") for name in NUMERAL_LABELS.key]).to_pylist())
        if len(training) < _MIN_LABELS or not valid:
            return None
        by_entity = defaultdict(list)
        for each in training:
            example = masked(each["text"], *each["figure"]), _entity_in_masked(each)
            by_entity[each["text"], each["entity"]].append(example)
        groups = list(by_entity.values())
        if not (result := train(self.model, groups, partial(model_f1, valid), self.epochs, self.seed, folder)):
            return None
        summary: dict[str, Any] = {"epochs": result[0], "train_labels": len(training)}
        for name, labels in (("valid", valid), ("test", test)):
            summary[f"{name}_labels"] = len(labels)
            if labels:
                summary |= {
                    f"{name}_f1": model_f1(labels, result[1]),
                    f"rules_{name}_f1": fmean(map(rules_f1, labels)),
                }
        return summary


@job(
    NUMERAL_MODEL,
    inputs=["numeral_labels"],
    unit="table",
    version=2,
    settings=["numerals.epochs", "numerals.seed"],
    models=["numerals"],
)
def numeral_model(numeral_labels: DataFrame, context: Context) -> DataFrame:
    trainer = Trainer(context.models["numerals"], context.settings.numerals.epochs, context.settings.numerals.seed)
    key = NUMERAL_LABELS.key
    labels = numeral_labels.select(*key).orderBy(F.xxhash64("text"), *key).limit(_MAX_LABELS)
    if not (fitted := context.fit(trainer, labels)):
        log.warning("no span model: it needs %s labels to train on, and one more text to validate on", _MIN_LABELS)
    row = {"model": trainer.model.name, "model_revision": trainer.model.revision}
    return model_rows(context, NUMERAL_MODEL, [(fitted, [row])])


def _splits(labels: list[Row]) -> tuple[list[Row], list[Row], list[Row]]:
    """Split labels by text into training, validation and test. Without `valid` rows, a tenth of texts validate."""
    for each in labels:
        each["figure"] = figure_in(each["text"], each["numeral_start"], each["numeral_end"])
        each["entity"] = each["entity_start"], each["entity_end"]
    test = [each for each in labels if each["split"] == "test"]
    tested = {each["text"] for each in test}
    rest = [each for each in labels if each["text"] not in tested]
    texts = sorted({each["text"] for each in rest}, key=lambda text: (zlib.crc32(text.encode()), text))
    held = {each["text"] for each in rest if each["split"] == "valid"} or set(texts[: max(1, len(texts) // 10)])
    return [each for each in rest if each["text"] not in held], [each for each in rest if each["text"] in held], test


def _entity_in_masked(label: Row) -> tuple[int, int]:
    return in_masked(label["entity_start"], *label["figure"]), in_masked(label["entity_end"], *label["figure"])


def model_f1(labels: list[Row], attach: "Attach") -> float:
    spans = attach([masked(each["text"], *each["figure"]) for each in labels])
    return fmean(
        token_f1(each["text"], (in_sentence(start, *each["figure"]), in_sentence(end, *each["figure"])), each["entity"])
        for each, (start, end) in zip(labels, spans, strict=True)
    )


def rules_f1(label: Row) -> float:
    found, (start, end) = numerals(label["text"]), label["figure"]
    attached = zip(found, entities(label["text"], found), strict=True)
    predicted = next((span for numeral, span in attached if numeral.start < end and start < numeral.end), None)
    return token_f1(label["text"], predicted, label["entity"])
