"""The real corpora for word drift, as rows for a `Lake`."""

import pyarrow.parquet as pq

from benchmarks.lakes import FINANCE, Rows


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
