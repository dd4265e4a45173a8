"""HTML and inline XBRL as blocks."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from finlake.udfs.edgar.blocks import PAGE_BREAK, Block, tidy
from finlake.udfs.edgar.plain import plain_blocks
from finlake.udfs.text.lines import MARKER

_BLOCK_TAGS = "address article blockquote br caption center dd div dl dt h1 h2 h3 h4 h5 h6 li ol p section ul"
_BLOCKS = frozenset([*_BLOCK_TAGS.split(), "table", "tr", "td", "th", "hr", "page", "pre"])
_UNSEEN = frozenset(["script", "style", "title", "ix:header", "ix:hidden", "-comment"])
_STYLE = re.compile(
    r"(?P<hidden>display\s*:\s*none)|(?P<inline>display\s*:\s*inline)|(?P<block>display\s*:\s*block)"
    r"|break-(?:(?P<before>before)|(?P<after>after))\s*:\s*(?:always|page)"
    r"|(?P<gap>(?:padding|margin)-left\s*:\s*[1-9])"
)
_LABEL = re.compile(rf"{MARKER}|\S|(?:item|part|note)s?\s*[\dIV]+\s?\(?[A-C]?\)?[.:]?", re.I)
_GLUED = re.compile(r"(?<=[$€£(])\t|\t(?=[)%]+(?:\t|$))")
_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
_CONTROL = re.compile("[\x80-\x9f]")

Cell = list[Block]


def html_blocks(tree: LexborHTMLParser) -> list[Block]:
    page = _Page()
    # A stack, not recursion: unclosed <font> tags nest thousands deep in older filings.
    stack: list[LexborNode | tuple[str, bool]] = [tree.body] if tree.body else []
    while stack:
        node = stack.pop()
        if isinstance(node, tuple):
            page.close(*node)
            continue
        tag = node.tag or ""
        if tag == "-text":
            page.words.append(node.text_content or "")
            continue
        if tag in _UNSEEN or "hidden" in (style := _style(node.attrs.get("style") or "")):
            continue
        if "before" in style or tag == "page":
            page.add([PAGE_BREAK])
        if tag == "pre":
            page.add(plain_blocks(_preformatted(node)))
            continue
        if (tag in _BLOCKS and not (tag == "div" and "inline" in style)) or "block" in style or "after" in style:
            page.open(tag)
            stack.append((tag, "after" in style))
        elif "gap" in style:
            page.words.append(" ")  # only padding parts a bullet or an Item number from its text
        stack.extend(reversed(list(node.iter(include_text=True))))
    page.add([])
    return page.cells[0]


@lru_cache(maxsize=4096)
def _style(declarations: str) -> frozenset[str | None]:
    return frozenset(match.lastgroup for match in _STYLE.finditer(declarations.lower()))


@dataclass
class _Page:
    words: list[str] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=lambda: [[]])
    """The document's blocks, then those of each table cell that is open."""
    tables: list[list[list[Cell]]] = field(default_factory=list)

    def add(self, blocks: list[Block]) -> None:
        """End the current paragraph and put these blocks after it."""
        if self.words:
            # &#146; and its neighbours are Windows-1252 quotes and dashes, also when written as characters.
            text = tidy(_CONTROL.sub(lambda match: _WINDOWS_1252[ord(match[0])], "".join(self.words)))
            self.words.clear()
            if text:
                self.cells[-1].append(Block(text))
        self.cells[-1] += blocks

    def open(self, tag: str) -> None:
        self.add([])
        if tag == "table":
            self.tables.append([[]])
        elif tag == "tr" and self.tables:
            self.tables[-1].append([])
        elif tag in ("td", "th") and self.tables:
            self.cells.append([])
        elif tag == "li":
            self.words.append("• ")

    def close(self, tag: str, breaks_page: bool) -> None:
        self.add([])
        if tag == "table":
            self.add(_table_blocks([row for row in self.tables.pop() if row]))
        elif tag in ("td", "th") and self.tables and (cell := self.cells.pop()):
            self.tables[-1][-1].append(cell)
        if breaks_page:
            self.add([PAGE_BREAK])


def _table_blocks(rows: list[list[Cell]]) -> list[Block]:
    """Filers use tables for bullets, headings, footnotes and whole pages too. Those stay prose."""
    blocks = [block for row in rows for cell in row for block in cell]
    if any(block.table_rows for block in blocks) and len(rows) <= 3:
        return blocks
    prose = [_as_prose(row) for row in rows]
    data_rows = prose.count(None)
    result: list[Block] = []
    for row, paragraphs in zip(rows, prose, strict=True):
        if paragraphs and (not data_rows or any(len(block.text) > 200 for block in paragraphs)):
            result += paragraphs
        elif text := _row_text([" ".join(block.text for block in cell) for cell in row]):
            result.append(Block(text, len(rows)))
    return result


def _row_text(cells: list[str]) -> str:
    """Currency signs, closing brackets and percent signs have cells of their own; they rejoin their number."""
    return _GLUED.sub("", "\t".join(cell.strip() for cell in cells if cell.strip()))


def _as_prose(row: list[Cell]) -> list[Block] | None:
    if len(row) == 1:
        return row[0]
    *labels, last = row
    if all(len(cell) == 1 and _LABEL.fullmatch(cell[0].text) for cell in labels) and re.search(
        "[A-Za-z]{2}", last[0].text
    ):
        return [Block(" ".join([*(cell[0].text for cell in labels), last[0].text])), *last[1:]]
    if all(sum(len(block.text) for block in cell) > 1000 for cell in row):  # columns of a page
        return [block for cell in row for block in cell]
    return None


def _preformatted(node: LexborNode) -> str:
    marks = {"page": "\n<PAGE>\n", "br": "\n", "p": "\n\n", "div": "\n"}
    return "".join(
        (part.text_content or "") if part.tag == "-text" else marks.get(part.tag or "", "")
        for part in node.traverse(include_text=True)
    )
