"""Spark NLP's annotations as spans of a Python string."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from finlake.udfs.document import Span

Annotation = Mapping[str, Any]

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def spans_of(annotations: Sequence[Annotation], text: str) -> list[Span | None]:
    """Java counts UTF-16 units, of which an emoji has two, and Spark NLP's `end` is the last unit, not the next."""
    wide = [match.start() + before for before, match in enumerate(_TWO_UNITS.finditer(text))]
    spans = (
        (each["begin"] - bisect_left(wide, each["begin"]), each["end"] + 1 - bisect_left(wide, each["end"] + 1))
        for each in annotations
    )
    return [(start, end) if 0 <= start < end <= len(text) else None for start, end in spans]


def keeps_offsets(annotations: Sequence[Annotation], text: str) -> bool:
    """A stage that cleans the text makes all later offsets count in its own version."""
    passages = [each for each in annotations if each["annotatorType"] == "document"]
    spans = spans_of(passages, text)
    return all(
        span and re.sub(r"\s", " ", text[slice(*span)]).rstrip() == re.sub(r"\s", " ", each["result"]).rstrip()
        for each, span in zip(passages, spans, strict=True)
    )
