"""Rejoins words hyphenated at the end of a line. The document's other words show which hyphens to keep."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"([^\W\d_]+)-$")
_PREFIXES = frozenset(["non", "self", "sub", "sous", "ci", "semi", "anti", "quasi", "cross"])
_ENDINGS = re.compile("term|yield|party|known|denominated|based|backed|linked|related|income|year|owned|looking")
_CONJUNCTIONS = frozenset(["and", "or", "to", "et", "ou", "and/or"])


class Hyphens:
    def __init__(self, lines: Iterable[str]) -> None:
        # The halves of hyphenated words are left out of the vocabulary.
        text = re.sub(r"-\n\w+", "\0", "\n".join(lines).lower())
        self._words = {word for token in set(text.split()) if "\0" not in token for word in _WORD.findall(token)}

    def joint(self, line: str, following: str) -> tuple[str, str]:
        """Returns the line, without its last hyphen if that only broke a word, and the separator to put after it."""
        if len(line) < 2 or line[-1] != "-" or line[-2] == " ":
            return line, " "
        head, tail = _BROKEN.search(line[-40:]), re.match(r"[^\W\d_]+", following)
        if not head or not tail or (tail[0][0].isupper() and not head[1].isupper()):
            return line, ""
        first, second = head[1].lower(), tail[0].lower()
        if f"{first}-{second}" in self._words:
            return line, ""
        if first + second in self._words:
            return line[:-1], ""
        if second in _CONJUNCTIONS:  # "short- and long-term"
            return line, " "
        are_words = len(first) > 2 and len(second) > 2 and {first, second} <= self._words
        is_compound = first in _PREFIXES or are_words or (len(first) > 2 and _ENDINGS.fullmatch(second))
        return (line if is_compound else line[:-1]), ""
