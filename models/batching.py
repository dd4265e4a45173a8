"""Cutting token sequences into windows, and windows into batches."""

from collections.abc import Iterator, Sequence


def windows(length: int, size: int) -> list[tuple[int, int]]:
    """Spans of nearly equal length that cover a text, so that no window is a scrap without context."""
    count = max(1, -(-length // size))
    return [(length * number // count, length * (number + 1) // count) for number in range(count)]


def batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indexes into `lengths`, longest first, in batches that hold at most `budget` tokens once padded."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size
