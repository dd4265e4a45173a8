"""The tokens that a model computes for the panel's last year, after the earlier ones.

A run looks for a text only some months back. The yardstick is a cache of all history, which computes no text twice.
"""

import json
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.costs import last_record
from benchmarks.history import save_tiny_model
from benchmarks.measure import report
from benchmarks.panel import panel_rows
from benchmarks.released import PRESENT

NEW_YEAR = 2024


def add(lake: Path, rows: list[dict], model: Path) -> tuple[int, int]:
    """Returns the tokens computed for these rows, and those of all distinct texts in the cache afterwards."""
    texts = lake.with_suffix(f".{len(rows)}.jsonl")
    texts.write_text("".join(json.dumps(row) + "\n" for row in rows))
    PRESENT.output(lake, "ingest", "texts", texts)
    print(PRESENT.output(lake, f"--set=sentiment.model={model}", "run", "sentence_sentiment"))
    cached = f"SELECT DISTINCT text_hash, tokens FROM '{lake}/_cache/**/*.parquet'"
    [(distinct,)] = duckdb.sql(f"SELECT sum(tokens) FROM ({cached})").fetchall()
    return last_record(lake)["counts"]["tokens_computed"], distinct


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        lake, model, rows = Path(name, "lake"), Path(name, "model"), panel_rows()
        save_tiny_model(model)
        _, before = add(lake, [row for row in rows if row["filing_year"] < NEW_YEAR], model)
        computed, after = add(lake, [row for row in rows if row["filing_year"] == NEW_YEAR], model)
    print(f"computed {computed:,} tokens, of which {after - before:,} are in texts that the lake had never seen")
    return report("tokens for a new year, times those with all history", computed / (after - before), at_most=1.03)


if __name__ == "__main__":
    sys.exit(not main())
