"""Recognises headings by their font size and style."""

import re
from collections import Counter
from collections.abc import Iterator

from finlake.udfs.pdf.pages import Style, Word
from finlake.udfs.pdf.paragraphs import Paragraph
from finlake.udfs.text.abbreviations import OPENERS
from finlake.udfs.text.lines import is_title_case

_ENDS_PROSE = re.compile(r"(?:[.!;,]|[;,] (?:and|or|et|ou))[\"'”’»)\]\s]*\d{0,2}$")
_WORDY = re.compile(r"[^\W\d_]{3}")
_VERB = re.compile(r"\b(?:means?|is|are|was|were|will|may|shall|has|have|est|sont|désigne|signifie)\b")


def body_style(paragraphs: list[Paragraph]) -> Style:
    styles = Counter(
        line.words[len(line.words) // 2].style for each in paragraphs for line in each.lines if line.is_prose
    )
    return styles.most_common(1)[0][0] if styles else paragraphs[0].style


def is_heading(paragraph: Paragraph, body: Style) -> bool:
    """Whether the whole paragraph is in a font that stands out from the body text, and is not a sentence."""
    if paragraph.is_row or len(paragraph.lines) > 4:
        return False
    words = paragraph.words
    text = " ".join(word.text for word in words)
    if len(text) > 220 or not _WORDY.search(text) or (text[0].islower() and not paragraph.is_aside):
        return False
    is_title, is_underlined = is_title_case(text), words[-1].style.is_underlined and "/" not in text
    if _ENDS_PROSE.search(text) and not (
        (is_title or is_underlined or len(words) < 3) and len(words) < 20 and text.endswith(".")
    ):
        return False
    if text.endswith(":") and (len(words) > 10 or _VERB.search(text)) and not is_title:
        return False
    stands_out = all(_stands_out(word.style, body) for word in words if _WORDY.search(word.text))
    return stands_out or (text.isupper() and not text.endswith(".") and not paragraph.markers and len(text) > 5)


def is_label(paragraph: Paragraph) -> bool:
    """Whether a paragraph in the body font is not a sentence, such as a line of an address or a chart's legend."""
    words = paragraph.words
    text = " ".join(word.text for word in words[:40])
    if len(words) > 40 or _VERB.search(text):
        return False
    if text.endswith(":"):
        return len(words) <= 6 and is_title_case(text)
    return not _ENDS_PROSE.search(text) and not text.endswith("?") and (len(words) <= 10 or is_title_case(text))


def run_in_heading(words: list[Word]) -> int:
    """The number of words at a paragraph's start that form a heading in a distinct font, such as "Market Risk."."""
    opening = words[0].style
    count = next((n for n, word in enumerate(words[:25]) if word.style[1:] != opening[1:]), 0)
    if not count or not _stands_out(opening, words[count].style):
        return 0
    last, following = words[count - 1].text, words[count].text
    if following in (":", ".", "-", "–", "—") and count + 1 < len(words):
        return count + 1
    is_title = count <= 8 or is_title_case(" ".join(word.text for word in words[:count]))
    is_apart = last.endswith((":", "–", "—")) or (last.endswith(".") and is_title)
    return count if is_apart or (following.istitle() and following.lower() in OPENERS and last[-1].isalpha()) else 0


def levels(headings: list[Paragraph]) -> Iterator[int]:
    """Yields each heading's level, from 1. A heading is nested under the last heading with a more prominent font."""
    stack: list[tuple[float, bool, bool, bool]] = []
    for heading in headings:
        style = heading.style
        strength = round(style.size), heading.lines[0].text.isupper(), style.is_bold, not style.is_italic
        while stack and stack[-1] <= strength:
            stack.pop()
        stack.append(strength)
        yield len(stack)


def _stands_out(style: Style, body: Style) -> bool:
    is_coloured = style.colour not in (body.colour, 0, 13) and style.size > body.size - 1
    is_marked = style.is_bold > body.is_bold or style.is_italic > body.is_italic or style.is_underlined
    return is_marked or style.size > body.size + 1.4 or is_coloured
