"""Lakes of the real corpora for word drift, built by the installed command."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from benchmarks.measure import FILINGS, FINLAKE, lake_rows

FINANCE = FILINGS.parents[1] / "finance"
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Lake:
    path: Path

    def ingest(self, rows: Rows) -> None:
        """They replace the rows given before. The model's cache stays."""
        texts = self.path.with_suffix(".jsonl")
        texts.parent.mkdir(parents=True, exist_ok=True)
        texts.write_text("".join(json.dumps(row) + "\n" for row in rows))
        self.command("ingest", "texts", str(texts))

    def command(self, *arguments: str, **drift: object) -> str:
        options = [f"--set=word_drift.{key}={value}" for key, value in drift.items()]
        command = [FINLAKE, "--lake", str(self.path), *options, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def rows(self, query: str) -> Rows:
        return lake_rows(self.path, query)


def graded_uses() -> Rows:
    """Only the text and its period: finlake is told neither the word nor its place."""
    uses = pq.read_table(FINANCE / "semantic_change" / "dwug_en_uses.parquet").to_pylist()
    return list(
        {
            use["identifier"]: {"id": use["identifier"], "text": use["context"], "period": use["period"]}
            for use in uses
        }.values()
    )


def statements() -> Rows:
    """Those of the paper's years, without the Fed's minutes."""
    rows = pq.read_table(FINANCE / "central_banks" / "statements.parquet").to_pylist()
    return [
        {"id": str(number), "company": row["bank"], "bank": row["bank"], "date": row["date"], "text": row["text"]}
        for number, row in enumerate(rows)
        if row["doc_type"] == "statement" and row["date"] >= "1998-06"
    ]
