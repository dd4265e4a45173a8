"""Exact-span scores against the model-labelled PDF pages in `pdf_labels.json`.

The labels hold hashes, not the documents' words. A sentence is right if all its characters are, white space and
hyphens aside. An item is right if its first and last characters are.
"""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

LABELS = Path(__file__).with_suffix(".json")
PDFS = Path(__file__).resolve().parents[2] / "shared" / "data" / "prospectus" / "pdf"

Found = dict[tuple[str, int], list[Any]]
"""By file name and first page: sentences, or items as (text, depth)."""


def plain(text: str) -> str:
    return re.sub(r"[\s\xad‐‑-]", "", unicodedata.normalize("NFKC", text))


def mark(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def scores(group: str, sentences: Found, items: Found) -> dict[str, float]:
    counts: Counter[str] = Counter()
    for page in json.loads(LABELS.read_text())[group]:
        key = page["file"], page["page"]
        found = Counter(mark(plain(text)) for text in sentences.get(key, []))
        counts["right sentences"] += (found & Counter(page["sentences"].split())).total()
        counts["sentences"] += found.total() + len(page["sentences"].split())
        left = [(plain(text), depth) for text, depth in items.get(key, [])]
        counts["items"] += len(left) + len(page["items"])
        for label in page["items"]:
            depth, first, head, last, tail = label.split()
            fitting = [
                each for each in left if (mark(each[0][: int(first)]), mark(each[0][-int(last) :])) == (head, tail)
            ]
            if fitting:
                best = min(fitting, key=lambda each: each[1] != int(depth))
                left.remove(best)
                counts.update({"right items": 1, "right depths": best[1] == int(depth)})
    return {
        "sentences": 2 * counts["right sentences"] / counts["sentences"],
        "items": 2 * counts["right items"] / counts["items"],
        "items with depth": 2 * counts["right depths"] / counts["items"],
    }
