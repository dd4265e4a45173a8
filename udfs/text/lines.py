"""What a line of text is: a heading, a list entry, a page number, or the rest of a sentence."""

import re

BULLET_SIGNS = "•●◦▪■□○◆♦·∙‣⁃➢►✓§Ø*–—\uf0a7\uf0b7\uf0d8\uf0fc-"
MARKER = rf"(?:[{BULLET_SIGNS}]{{1,3}}|\(?(?:\d{{1,2}}|[a-zA-Z]|[ivx]{{2,4}})\)|(?:\d{{1,2}}|[a-z])\.|o|\(\*{{1,3}}\))"
"""What opens a list entry or a footnote."""

PAGE_NUMBER = re.compile(
    r"(?:page\s*)?[-–—\[(]?\s*(?:([A-Z]{1,3})\s?[-–]\s?)?(\d{1,3}|[ivx]{1,5})\s*[-–—\]).]?(?:\s+of\s+\d{1,3})?",
    re.I,
)
BACK_LINK = re.compile(r"(?:(?:back|return) to (?:the )?)?(?:table of )?contents|(?:back|return) to index", re.I)

_LIST_ENTRY = re.compile(rf"[{BULLET_SIGNS[:-3]}]|{MARKER}\s")
_CLOSED = re.compile(r"[.!?:;][\"'”’)\]]*$")
_SMALL_WORDS = "a an and as at by for from in into is of on or per the to under upon versus vs with"
_SMALL = frozenset(_SMALL_WORDS.split())
_DANGLING = (_SMALL - {"and", "or"}) | {"its", "our", "their", "that", "which", "were", "was", "are"}
_WORD = re.compile(r"[^\W\d_][\w’'-]*")
_AMOUNT = re.compile(r"[$€£]\s?\d|\d\s?%")
_ITEM = re.compile(r"(?:item|part)\s+[\dIV]", re.I)


def is_closed(line: str) -> bool:
    return _CLOSED.search(line[-6:]) is not None


def is_list_entry(line: str) -> bool:
    return _LIST_ENTRY.match(line) is not None


def is_title_case(line: str) -> bool:
    return not any(word.islower() and word not in _SMALL for word in _WORD.findall(line))


def is_heading(line: str) -> bool:
    if len(line) > 200 or line[:1].islower():
        return False
    if _ITEM.match(line) and is_title_case(line):
        return True
    if is_closed(line.removesuffix(":")) or (_AMOUNT.search(line) and len(line.split()) > 3):  # a release's highlights
        return False
    last_word = line.rsplit(None, 1)[-1]
    leads_on = line.endswith((":", ",")) or last_word in _SMALL or last_word in _DANGLING
    return is_title_case(line) or (len(line.split()) <= 10 and not is_list_entry(line) and not leads_on)


def continues(line: str, following: str, surely_cut: bool = False) -> bool:
    """Whether `following` goes on with a sentence that `line` leaves open.

    `surely_cut` says that a page or a wrapped line ended here, so a capital may follow in mid-sentence.
    """
    if is_closed(line) or is_list_entry(following) or _ITEM.match(following):
        return False
    last_word = line.rsplit(None, 1)[-1]
    if following[0].islower():
        # A heading may stand above "iPhone sales rose", and "; and" ends an entry of a list.
        starts_plain = following.split(None, 1)[0].islower()
        is_small_heading = len(following) < 40 and not is_closed(following) and is_title_case(line[-200:])
        return starts_plain and not is_small_heading and not line.endswith(("; and", "; or"))
    if len(line) < 60 or is_title_case(line[-200:]):
        return False
    return last_word in _DANGLING or (surely_cut and not is_heading(following))
