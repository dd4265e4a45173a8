"""Page numbers, running headers and running footers."""

import re
from collections import defaultdict

from finlake.udfs.edgar.blocks import PAGE_BREAK, Block
from finlake.udfs.text.lines import BACK_LINK, PAGE_NUMBER, is_closed

_REACH = 4
"""Blocks on each side of a page break that can be furniture."""
_REPEATS = 3
_NUMBER = re.compile(r"\d+")
_ANSWER = re.compile(r"none|not applicable|n/a|omitted", re.I)
_ITEM_MARK = re.compile(r"(?:part [IV]+[, ]*)*(?:items? (?:\d+[A-C]?[, ]*)+)?", re.I)
_TITLED_ITEM = re.compile(r"(?:part\s+[IV]+\W+)?items?\s*\d+\W?[A-C]?\W+[a-z]{3}", re.I)


def without_furniture(blocks: list[Block]) -> list[Block]:
    """The blocks, with each piece of furniture turned into a page break."""
    blocks = _without_page_numbers(blocks)
    edges = [
        _edge(blocks, index, step) for index, block in enumerate(blocks) if block is PAGE_BREAK for step in (-1, 1)
    ]
    places: defaultdict[str, set[int]] = defaultdict(set)
    for edge in edges:
        for index in edge:
            places[_shape(blocks[index])].add(index)
    furniture = set()
    for edge in edges:
        for index in edge:  # from the break inwards, as far as the first block that belongs to the text
            repeats = places[_shape(blocks[index])]
            if len(repeats) < _REPEATS + 2 * is_closed(blocks[index].text):
                break
            if not _is_first_heading(blocks, index, repeats):
                furniture.add(index)
    return [PAGE_BREAK if index in furniture else block for index, block in enumerate(blocks)]


def _without_page_numbers(blocks: list[Block]) -> list[Block]:
    """A lone number is a page number if it stands at a page break, or counts on from another one."""
    numbers = [
        (index, int(match[1]) if match[1].isdigit() else -9)
        for index, block in enumerate(blocks)
        if block.table_rows <= 1 and (match := PAGE_NUMBER.fullmatch(block.text))
    ]
    result = [PAGE_BREAK if BACK_LINK.fullmatch(block.text) else block for block in blocks]
    for position, (index, number) in enumerate(numbers):
        neighbours = numbers[max(position - 2, 0) : position + 3]
        counts_on = any(other - number == (1 if at > index else -1) for at, other in neighbours if at != index)
        if counts_on or PAGE_BREAK in blocks[max(index - 2, 0) : index + 3]:
            result[index] = PAGE_BREAK
    return result


def _edge(blocks: list[Block], start: int, step: int) -> list[int]:
    edge = []
    for index in range(start + step, start + step * (_REACH + 1), step):
        if not 0 <= index < len(blocks) or not _could_be_furniture(blocks[index]):
            break
        edge.append(index)
    return edge


def _could_be_furniture(block: Block) -> bool:
    text = block.text
    if not 0 < len(text) <= 200 or block.table_rows > 3 or _ANSWER.match(text):
        return False
    figures = _NUMBER.findall(re.sub(r"10-?[KQ]|(?:19|20)\d\d|Q\d", "", text))
    return len(figures) <= (1 if block.table_rows else 4)


def _shape(block: Block) -> str:
    """The text without what changes from page to page. An Item's number is not a page number."""
    if _ITEM_MARK.fullmatch(block.text):
        return "item mark"
    return block.text.lower() if _TITLED_ITEM.match(block.text) else _NUMBER.sub("", block.text.lower()).strip()


def _is_first_heading(blocks: list[Block], index: int, repeats: set[int]) -> bool:
    """A section's heading is often repeated, unchanged, as the header of its later pages."""
    text = blocks[index].text
    return index == min(repeats) and (bool(_TITLED_ITEM.match(text)) or not _NUMBER.search(text))
