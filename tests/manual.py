"""Reading the manual's pages."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]


def manual_queries() -> dict[str, str]:
    """The SQL of docs/queries.md, by heading."""
    sections = re.split(r"^## ", (ROOT / "docs/queries.md").read_text(encoding="utf-8"), flags=re.M)[1:]
    queries = {}
    for section in sections:
        [queries[section.partition("\n")[0]]] = re.findall(r"^```sql\n(.*?)^```", section, re.M | re.S)
    return queries


def measures_page(folder: Path) -> list[list[str]]:
    """Saves the examples of docs/measures.md there, as it says. Returns its commands, without the word `finlake`."""
    page = (ROOT / "docs/measures.md").read_text(encoding="utf-8")
    for name, code in re.findall(r"Save this as `(\w+\.py)`:\n\n```python\n(.*?)^```", page, re.M | re.S):
        (folder / name).write_text(code, encoding="utf-8")
    blocks = re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S)
    return [shlex.split(line)[1:] for block in blocks for line in block.splitlines()]
