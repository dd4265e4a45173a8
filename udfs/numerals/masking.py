"""A sentence with one numeral hidden, as the span model reads it."""

from finlake.schemas.numerals import MASK


def masked(text: str, start: int, end: int) -> str:
    text = text.replace(MASK, " ")
    return f"{text[:start]}{MASK}{text[end:]}"


def in_masked(offset: int, start: int, end: int) -> int:
    """Where an offset of the sentence stands once the numeral between `start` and `end` is one character."""
    return offset if offset <= start else max(offset - (end - start - 1), start + 1)


def in_sentence(offset: int, start: int, end: int) -> int:
    return offset if offset <= start else offset + (end - start - 1)
