"""A lake that a benchmark builds and queries through the installed command."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measure import FILINGS, FINLAKE, lake_rows

FINANCE = FILINGS.parents[1] / "finance"
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Lake:
    path: Path
    options: tuple[str, ...] = ()
    """Given to every command."""

    def ingest(self, rows: Rows) -> None:
        """They replace the rows given before. The model's cache stays."""
        texts = self.path.with_suffix(".jsonl")
        texts.parent.mkdir(parents=True, exist_ok=True)
        texts.write_text("".join(json.dumps(row) + "\n" for row in rows))
        self.command("ingest", "texts", str(texts), "--prune")

    def command(self, *arguments: str, **drift: object) -> str:
        options = [f"--set=word_drift.{key}={value}" for key, value in drift.items()]
        command = [FINLAKE, "--lake", str(self.path), *self.options, *options, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def forget(self, section: str) -> None:
        """Or the lake would fill the next run's settings from the last one's."""
        self.command("settings", "--reset", section)

    def rows(self, query: str) -> Rows:
        return lake_rows(self.path, query)
