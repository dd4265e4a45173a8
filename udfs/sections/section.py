"""A row of `sections`, before its text is cut out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    item: str
    topic: str | None
    status: str
    span: tuple[int, int] | None = None
    origin: str = "filed"


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    while end > start and text[end - 1].isspace():
        end -= 1
    return start, end
