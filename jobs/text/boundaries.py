"""Training the model of boundaries on a Ray worker, and applying it in Spark's executors."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from finlake.errors import FinlakeError
from finlake.jobs.common.arrow import Row
from finlake.store.paths import AnyPath, local_copy
from finlake.udfs.boundaries import finding
from finlake.udfs.boundaries.cues import tokens_of
from finlake.udfs.boundaries.finding import Labelled
from finlake.udfs.boundaries.tags import exact_f1, segments_of
from finlake.udfs.document import Span
from finlake.udfs.text.sentences import loose_sentences

_MIN_SEGMENTS = 20
_SEGMENTS_PER_PIECE = 200
"""A long text is cut into pieces, so that a single text can supply both training and validation data."""


@dataclass(frozen=True)
class Trainer:
    method: str
    epochs: int
    seed: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        from finlake.models.boundaries import Networks

        training, valid, test = _splits(rows.sort_by("digest").to_pylist())
        lessons, checks, tests = (list(map(_labelled, each)) for each in (training, valid, test))
        kinds = [segment.is_item for _, segments in lessons for segment in segments]
        if len(kinds) < _MIN_SEGMENTS or not valid:
            return None
        networks = Networks(self.method, self.seed)

        def f1(texts: list[Labelled], is_staged: bool = True) -> float:
            predicted = finding.segments_in([each for each, _ in texts], self.method, networks.apply, is_staged)
            return exact_f1(predicted, (segments for _, segments in texts))

        draw = finding.stretch_lessons if self.method == "tagger" else finding.window_lessons
        epochs = networks.train("tags", partial(draw, lessons), self.epochs, partial(f1, checks, False))
        if self.method == "window":
            networks.train("segments", partial(finding.segment_lessons, lessons), self.epochs, partial(f1, checks))
        networks.save(folder)
        summary: dict[str, Any] = {"method": self.method, "epochs": epochs}
        for name, texts, labelled in (("valid", valid, checks), ("test", test, tests)):
            if texts:
                summary |= {f"{name}_f1": f1(labelled), f"rules_{name}_f1": _rules_f1(texts, labelled)}
        return summary | {"sentences": kinds.count(False), "items": kinds.count(True)}


def fitted_folder(boundary_model: DataFrame, models: AnyPath, needs: str) -> AnyPath:
    """The fitted model's folder. Fails unless the model was trained on what the caller `needs`: sentences or items."""
    if not (fitted := boundary_model.first()) or not fitted[needs]:
        raise FinlakeError(f"boundary_labels has too few {needs} to learn from; add labels, or go back to the rules")
    return models / str(fitted["fingerprint"])


def learned_spans(folder: AnyPath, text: str, regions: Sequence[Span]) -> list[tuple[int, int, bool]]:
    """The start, end and `is_item` of each sentence or list item that the model finds within one of `regions`."""
    from finlake.models.boundaries import Networks

    networks, texts = Networks.load(local_copy(folder)), [tokens_of(text[start:end]) for start, end in regions]
    found = zip(regions, texts, finding.segments_in(texts, networks.method, networks.apply), strict=True)
    return [
        (offset + int(tokens.spans[first, 0]), offset + int(tokens.spans[last, 1]), is_item)
        for (offset, _), tokens, segments in found
        for first, last, is_item in segments
    ]


def _splits(texts: list[Row]) -> tuple[list[Row], list[Row], list[Row]]:
    """Split into training, validation and test. Without `valid` texts, a tenth of the texts or pieces validate."""
    train, valid, test = (
        [each for each in texts if (each["split"] or "train") == name] for name in ("train", "valid", "test")
    )
    if not valid:
        pieces = train if len(train) >= 10 else [piece for each in train for piece in _pieces(each)]
        pieces.sort(key=lambda each: zlib.crc32(each["text"].encode()))
        held = math.ceil(len(pieces) / 10)
        train, valid = pieces[held:], pieces[:held]
    return train, valid, test


def _pieces(row: Row) -> list[Row]:
    spans = sorted(_spans(row["sentences"] + row["items"]))
    reached = np.maximum.accumulate([0, *(end for _, end in spans)]).tolist()
    cut_points = [start for (start, _), end in zip(spans, reached, strict=False) if start >= end]
    cuts = [0, *cut_points[:: min(_SEGMENTS_PER_PIECE, max(1, len(cut_points) // 10))][1:], len(row["text"])]
    return [
        {"text": row["text"][first:last]}
        | {
            name: [{"start": a - first, "end": b - first} for a, b in _spans(row[name]) if first <= a < last]
            for name in ("sentences", "items")
        }
        for first, last in pairwise(cuts)
    ]


def _spans(spans: list[Row]) -> list[Span]:
    return [(each["start"], each["end"]) for each in spans]


def _labelled(row: Row) -> Labelled:
    tokens = tokens_of(row["text"])
    return tokens, segments_of(tokens.spans, _spans(row["sentences"]), _spans(row["items"]))


def _rules_f1(rows: list[Row], labelled: list[Labelled]) -> float:
    """The rules' F1. Only start and end count, since the rules for plain text cannot tell an item from a sentence."""
    ruled = (loose_sentences(row["text"], 0, len(row["text"])) for row in rows)
    predicted = (segments_of(tokens.spans, spans, []) for (tokens, _), spans in zip(labelled, ruled, strict=True))
    truth = (segments for _, segments in labelled)
    return exact_f1(*([[each[:2] for each in segments] for segments in side] for side in (predicted, truth)))
