"""Reading the manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def manual_queries() -> dict[str, str]:
    """The SQL of docs/queries.md, by heading."""
    sections = re.split(r"^## ", (ROOT / "docs/queries.md").read_text(encoding="utf-8"), flags=re.M)[1:]
    queries = {}
    for section in sections:
        [queries[section.partition("\n")[0]]] = re.findall(r"^```sql\n(.*?)^```", section, re.M | re.S)
    return queries
