"""Where the real data lies. It is not part of the project."""

import json
import lzma
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
EDGAR = SHARED / "data" / "edgar"
FINANCE = SHARED / "data" / "finance"
CALLS = [path for path in sorted(FINANCE.glob("transcripts/*")) if ".tar" not in path.suffixes]
"""`ingest` opens no tar archive."""


def panel_items(item):
    with lzma.open(EDGAR / "panel" / "sp500_items_2021_2024.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if row["item"] == item]
