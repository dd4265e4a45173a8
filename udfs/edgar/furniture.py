"""Removes page "furniture": page numbers, running headers and running footers."""

import re
from collections import defaultdict

from finlake.udfs.edgar.blocks import FURNITURE, PAGE_BREAK, TARGET, Block
from finlake.udfs.text.lines import BACK_LINK, PAGE_NUMBER, is_closed

_EDGE_BLOCKS = 4
"""This many blocks on each side of a page break can be furniture."""
_MIN_REPEATS = 3
_NUMBER = re.compile(r"\d+")
_NOT_A_FIGURE = re.compile(r"10-?[KQ]|(?:19|20)\d\d|Q\d")
_EDGE_NUMBER = re.compile(r"^(?:[A-Z]{1,2}-)?\d{1,3}\b(?!-)|(?<![\w-])(?:[A-Z]{1,2}-)?\d{1,3}$")
_RECURRING_TEXT = re.compile(r"none|not applicable|n/a|omitted|note \d+\W*$|\W*\d+\.\d+$|.{0,30}\d compared ", re.I)
"""Answers, headings and exhibit numbers, which recur at page edges by chance."""
_ITEM_MARK = re.compile(r"(?:part [IV]+[, ]*)*(?:items? (?:\d{1,2}(?!\d)[A-C]?[, ]*)+)?", re.I)
_TITLED_ITEM = re.compile(r"(?:part\s+[IV]+\W+)?items?\s*\d+\W?[A-C]?\W+[a-z]{3}", re.I)


def without_furniture(blocks: list[Block]) -> list[Block]:
    """Returns the blocks with the text of headers and footers removed. Their page numbers are kept in `Block.page`."""
    result = _without_page_numbers(blocks)
    edges = [_edge(result, index, step) for index, block in enumerate(result) if not block.text for step in (-1, 1)]
    shapes = {index: _shape(result[index]) for edge in edges for index in edge}
    places: defaultdict[str, list[int]] = defaultdict(list)
    for index in sorted(shapes):
        places[shapes[index]].append(index)
    for edge in edges:
        for index in edge:  # from the break inwards, as far as the first block that belongs to the text
            text, repeats = blocks[index].text, places[shapes[index]]
            if len(repeats) < _MIN_REPEATS + 2 * is_closed(text):
                break
            # A section's heading is often repeated, unchanged, as the header of its later pages.
            if index != repeats[0] or (_NUMBER.search(text) and not _TITLED_ITEM.match(text)):
                varies = blocks[repeats[0]].text != blocks[repeats[1]].text and not _ITEM_MARK.fullmatch(text)
                number = _EDGE_NUMBER.search(text) if varies else None
                result[index] = Block("", page=number[0]) if number else FURNITURE
    # A link to the top of a page leads to the first line that is left on it.
    for index, block in enumerate(blocks[:-1]):
        if not result[index].text and (block.marks | result[index].marks) & TARGET:
            following = result[index + 1]
            result[index] = result[index]._replace(marks=0)
            result[index + 1] = following._replace(marks=following.marks | TARGET)
    return result


def _without_page_numbers(blocks: list[Block]) -> list[Block]:
    """A number alone on a line is a page number if it is next to a page break, or in sequence with a nearby number."""
    result = list(blocks)
    numbers = []
    for index, block in enumerate(blocks):
        if 0 < len(block.text) < 32:
            if block.table_rows <= 1 and (match := PAGE_NUMBER.fullmatch(block.text)):
                label = f"{match[1].upper()}-{match[2]}" if match[1] else match[2]
                number = int(match[2]) if match[2].isdigit() else -9  # Roman numerals are never in sequence
                numbers.append((index, number, label))
            elif BACK_LINK.fullmatch(block.text):
                result[index] = FURNITURE
    for position, (index, number, label) in enumerate(numbers):
        neighbours = numbers[max(position - 2, 0) : position + 3]
        counts_on = any(other - number == (1 if at > index else -1) for at, other, _ in neighbours if at != index)
        if counts_on or PAGE_BREAK in blocks[max(index - 2, 0) : index + 3]:
            result[index] = Block("", page=label)
    return result


def _edge(blocks: list[Block], start: int, step: int) -> list[int]:
    edge = []
    for index in range(start + step, start + step * (_EDGE_BLOCKS + 1), step):
        if not 0 <= index < len(blocks) or not _could_be_furniture(blocks[index]):
            break
        edge.append(index)
    return edge


def _could_be_furniture(block: Block) -> bool:
    text = block.text
    if not 0 < len(text) <= 200 or block.table_rows > 3 or _RECURRING_TEXT.match(text):
        return False
    return len(_NUMBER.findall(_NOT_A_FIGURE.sub("", text))) <= (1 if block.table_rows else 4)


def _shape(block: Block) -> str:
    """The text without what changes from page to page. An Item's number is not a page number."""
    if _ITEM_MARK.fullmatch(block.text):
        return "item mark"
    return block.text.lower() if _TITLED_ITEM.match(block.text) else _NUMBER.sub("", block.text.lower()).strip()
