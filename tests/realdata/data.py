"""Where the real data lies. It is not part of the project."""

import json
import lzma
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
EDGAR = SHARED / "data" / "edgar"
FINANCE = SHARED / "data" / "finance"


def panel_items(item):
    with lzma.open(EDGAR / "panel" / "sp500_items_2021_2024.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if row["item"] == item]
