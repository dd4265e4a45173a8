"""Whether a section holds its text, points to it, or says that there is none."""

import re

_POINTER = re.compile(
    r"incorporated\s+(?:\w+\s+){0,6}?by\s+(?:this\s+)?reference|reference\s+is\s+(?:hereby\s+)?made"
    r"|(?:appears?|appearing|set\s+forth|included|contained|found|presented|located|provided|submitted|filed|begins?)"
    r"\s+(?:\w+\s+){0,3}?(?:on\s+pages?|under\s|in\s+(?:the\s+|our\s+)?[“\"]?(?:part|item|note|exhibit|section|management"
    r"|[\w’' ]{0,30}(?:annual\s+report|proxy))|as\s+(?:a\s+separate|exhibit))"
    r"|(?:^|[.,]\s)(?:please\s+)?(?:see|refer\s+to)\s|\bpages?\s+(?:[A-Z]-)?\d|\bexhibit\s+13",
    re.I,
)
_NOTHING = re.compile(
    r"\b(?:none|not\s+applicable|inapplicable|n/a|not\s+required|omitted|reserved)\b(?!\s+of\b)", re.I
)
_OWN_HEADING = re.compile(r"\s*items?\b[^\n]{0,200}?(?:\n|$)", re.I)
_SENTENCE_END = re.compile(r"(?<=[a-z)”\"]\.)\s+|\n")
_LONGEST_POINTER = 5000
_MOST_OWN_WORDS = 60
"""A pointer may add a remark. With more words than this beside its references, a section has text of its own.
One that opens by incorporating its text may say four times as much."""


def section_status(text: str) -> str:
    if len(text) > _LONGEST_POINTER:
        return "found"
    heading = _OWN_HEADING.match(text)
    body = text[heading.end() :] if heading else text
    sentences = _SENTENCE_END.split(body)
    own_words = sum(len(sentence.split()) for sentence in sentences if not _POINTER.search(sentence))
    opens_with_reference = re.search(r"\bincorporated\b.{0,40}\breference", sentences[0], re.I) is not None
    if any(map(_POINTER.search, [text, *sentences])) and own_words <= _MOST_OWN_WORDS * (1 + 3 * opens_with_reference):
        return "pointer"
    if not body.strip() or (own_words <= _MOST_OWN_WORDS and _NOTHING.search(text)):
        return "not_applicable"
    return "found"
