"""HTML and inline XBRL as blocks."""

import re
from functools import lru_cache

import numpy as np
from selectolax.lexbor import LexborHTMLParser, LexborNode

from finlake.errors import BadInput
from finlake.udfs.edgar.blocks import EMPHASIS, LINK, PAGE_BREAK, TARGET, Block, tidy
from finlake.udfs.edgar.html_tables import Cell, table_blocks
from finlake.udfs.edgar.plain import plain_blocks

MAX_NESTING = 10_000
"""The limit for nested `<div>`, `<table>` and similar tags. Parse time is quadratic in it; filings stay under 100."""

# Bit flags for how an element affects the text. Most have none. Each `_SPECIAL` tag has its own code in `html_blocks`.
_BLOCK, _BOLD, _GAP, _BREAK_BEFORE, _BREAK_AFTER, _HIDDEN, _INLINE, _CELL, _ROW, _TABLE, _SPECIAL = (
    1 << n for n in range(11)
)
_PARAGRAPHS = "address article blockquote br caption center dd div dl dt hr ol p section ul"
_TAGS = {
    **dict.fromkeys(_PARAGRAPHS.split(), _BLOCK),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), _BLOCK | _BOLD),
    **dict.fromkeys(("b", "strong", "u"), _BOLD),
    **dict.fromkeys(("script", "style", "title", "ix:header", "ix:hidden"), _HIDDEN),
    **dict.fromkeys(("td", "th"), _BLOCK | _CELL),
    **dict.fromkeys(("li", "pre"), _BLOCK | _SPECIAL),
    "tr": _BLOCK | _ROW,
    "table": _BLOCK | _TABLE,
    "page": _BLOCK | _BREAK_BEFORE,
    "a": _SPECIAL,
}
_STYLES = {
    r"display\s*:\s*none": _HIDDEN,
    r"display\s*:\s*inline": _INLINE,
    r"display\s*:\s*block": _BLOCK,
    r"break-before\s*:\s*(?:always|page)": _BLOCK | _BREAK_BEFORE,
    r"break-after\s*:\s*(?:always|page)": _BLOCK | _BREAK_AFTER,
    r"font(?:-weight)?\s*:\s*(?:bold|[6-9]00)": _BOLD,
    r"(?:padding|margin)-left\s*:\s*[1-9]": _GAP,  # padding may be all that separates a bullet from its text
}
_STYLE = re.compile("|".join(f"({pattern})" for pattern in _STYLES))
_STYLE_FLAGS = list(_STYLES.values())
_NESTING_TAGS = [
    int.from_bytes(start, "big") for start in (b"di", b"ta", b"ul", b"ol", b"bl", b"ce", b"se", b"pr", b"dl")
]


def parse_html(source: str) -> LexborHTMLParser:
    data = source.encode(errors="replace")
    if _nesting(data) > MAX_NESTING:
        raise BadInput(f"the HTML is nested more than {MAX_NESTING:,} levels deep, which no real filing is")
    return LexborHTMLParser(data)


def html_blocks(tree: LexborHTMLParser) -> list[Block]:
    targets = {(link.attrs.get("href") or "")[1:] for link in tree.css('a[href^="#"]')}
    page = _Page()
    words, flags_of = page.words, _flags
    # A stack, not recursion: unclosed <font> tags nest thousands deep in older filings.
    open_elements: list[tuple[LexborNode, int]] = []
    node, bold = tree.body.first_child if tree.body else None, 0
    while node is not None or open_elements:
        if node is None:
            node, flags = open_elements.pop()
        elif (tag := node.tag) == "-text":
            text = node.text_content or ""
            words.append(text)
            if not bold and not text.isspace():
                page.is_plain = True
            node = node.next
            continue
        elif tag == "-comment":
            node = node.next
            continue
        else:
            attributes = node.attrs
            flags = flags_of(tag, attributes.get("style"))
            if flags & _HIDDEN:
                node = node.next
                continue
            if flags & _BLOCK:
                page.open(flags)
            elif flags & _GAP:
                words.append(" ")
            if (
                targets
                and not flags & _CELL
                and (attributes.get("id") in targets or (tag == "a" and attributes.get("name") in targets))
            ):
                page.marks |= TARGET
            child = node.first_child
            if flags & _SPECIAL:
                if tag == "pre":
                    page.add(plain_blocks(_preformatted(node)))
                    child = None
                elif tag == "li":
                    words.append("• ")
                elif (attributes.get("href") or "").startswith("#") and child is not None:
                    page.marks |= LINK
            bold += flags & _BOLD
            if child is not None:
                open_elements.append((node, flags))
                node = child
                continue
        bold -= flags & _BOLD
        if flags & _BLOCK:
            page.close(flags)
        node = node.next
    page.add([])
    return page.cells[0]


class _Page:
    def __init__(self) -> None:
        self.words: list[str] = []
        self.is_plain = False
        """Some of the words are not bold."""
        self.marks = 0
        self.cells: list[Cell] = [[]]
        """The document's blocks, then those of each table cell that is open."""
        self.tables: list[list[list[Cell]]] = []

    def add(self, blocks: list[Block]) -> None:
        """End the current paragraph and put these blocks after it."""
        if self.words:
            if text := tidy("".join(self.words)):
                self.cells[-1].append(Block(text, 0, self.marks if self.is_plain else self.marks | EMPHASIS))
                self.marks = 0
            self.words.clear()
            self.is_plain = False
        self.cells[-1] += blocks

    def open(self, flags: int) -> None:
        if self.words or flags & _BREAK_BEFORE:
            self.add([PAGE_BREAK] if flags & _BREAK_BEFORE else [])
        if flags & _TABLE:
            self.tables.append([[]])
        elif flags & _CELL and self.tables:
            self.cells.append([])
        elif flags & _ROW and self.tables:
            self.tables[-1].append([])

    def close(self, flags: int) -> None:
        if self.words:
            self.add([])
        if flags & _TABLE:
            self.add(table_blocks([row for row in self.tables.pop() if row]))
        elif flags & _CELL and self.tables and (cell := self.cells.pop()):
            self.tables[-1][-1].append(cell)
        if flags & _BREAK_AFTER:
            self.add([PAGE_BREAK])


@lru_cache(maxsize=8192)
def _flags(tag: str, style: str | None) -> int:
    flags = _TAGS.get(tag, 0)
    for match in _STYLE.finditer(style.lower()) if style else ():
        flags |= _STYLE_FLAGS[(match.lastindex or 1) - 1]
    is_inline = tag == "div" and flags & _INLINE and not flags & (_BREAK_BEFORE | _BREAK_AFTER)
    return flags & ~_BLOCK if is_inline else flags


def _nesting(data: bytes) -> int:
    """The greatest depth, told from the first two letters of each tag."""
    codes = np.frombuffer(data + b"   ", np.uint8)
    starts = np.flatnonzero(codes == ord("<"))
    closes = codes[starts + 1] == ord("/")
    names = (codes[starts + 1 + closes].astype(np.int32) | 32) << 8 | (codes[starts + 2 + closes] | 32)
    depth = np.cumsum(np.where(closes, -1, 1)[np.isin(names, _NESTING_TAGS)])
    return int((depth - np.minimum.accumulate(np.minimum(depth, 0))).max(initial=0))


def _preformatted(node: LexborNode) -> str:
    marks = {"page": "\n<PAGE>\n", "br": "\n", "p": "\n\n", "div": "\n"}
    return "".join(
        (part.text_content or "") if part.tag == "-text" else marks.get(part.tag or "", "")
        for part in node.traverse(include_text=True)
    )
