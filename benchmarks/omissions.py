"""Risk omissions on the panel: one real risk factor is removed from each of 40 filings of 2024."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.lakes import Lake, Rows
from benchmarks.measure import report
from benchmarks.panel import panel_rows
from benchmarks.risk_factors import Span, removals
from finlake.query.sql import with_duckdb
from finlake.settings.loading import load_settings
from finlake.store.tables import Store
from finlake.udfs.risks.topics import Sentences, load_topics

YEAR, ALTERED = 2024, 40


def without(row: dict, span: Span | None) -> dict:
    return (
        row | {"text": row["text"][: span[0]] + row["text"][span[1] :]} if span and row["filing_year"] == YEAR else row
    )


def whole_filings(lake: Lake, rows: Rows) -> dict[int, tuple[np.ndarray, Sentences]]:
    """By CIK, where each sentence starts, and the sentences with their vectors."""
    lake.ingest(rows)
    lake.command("--profile=demo", "run", "sentence_vectors")
    query = """SELECT cik, list(start_offset ORDER BY start_offset), list(vector ORDER BY start_offset)
        FROM sentence_vectors JOIN documents USING (doc_id) GROUP BY cik"""
    return {
        cik: (np.array(starts), Sentences([], np.zeros(len(starts), int), np.arange(len(starts)), np.array(vectors)))
        for cik, starts, vectors in with_duckdb(Store(str(lake.path)), query).rows
    }


def measure(lake: Lake, rows: Rows, cut: dict[int, Span], whole: dict[int, tuple]) -> tuple[float, float]:
    """As in the paper, a removal is flagged if a listed topic is that of one of the removed sentences."""
    lake.ingest([without(row, cut.get(row["cik"])) for row in rows])
    lake.command("--profile=demo", "--set=risks.min_score=-100", "run", "risk_omissions")
    [fitted] = lake.rows("SELECT fingerprint, avg(coherence) npmi, avg(uniqueness) tu FROM risk_topics GROUP BY 1")
    topics, removed = load_topics(lake.path / "_models" / fitted["fingerprint"]), {}
    for cik, (start, end) in cut.items():
        starts, sentences = whole[cik]
        removed[cik] = set(topics.assign(sentences)[0][(start <= starts) & (starts < end)] + 1)
    listed = lake.rows(
        f"SELECT cik, topic, score FROM risk_omissions JOIN risk_coverage USING (doc_id) WHERE year = {YEAR}"
    )
    print(f"  coherence {fitted['npmi']:.2f}, uniqueness {fitted['tu']:.2f}")
    for least in (-100, load_settings().risks.min_score):
        flags = [flag for flag in listed if flag["score"] >= least]
        found = {flag["cik"] for flag in flags if flag["topic"] in removed.get(flag["cik"], ())}
        counts = Counter(flag["cik"] for flag in flags)
        untouched = [counts[cik] for cik in {row["cik"] for row in rows} - cut.keys()]
        print(
            f"  from {least}: {len(found)} flagged; untouched: median {median(untouched)}, mean {fmean(untouched):.1f}"
        )
    return len(found) / len(cut), median(untouched)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lake", help="keep the lake, and its cache of sentence vectors, here")
    kept, results = parser.parse_args().lake, []
    sections = [row for row in panel_rows() if row["item"] == "1A"]
    last = [row for row in sections if row["filing_year"] == YEAR]
    cuts = {kind: removals(last, ALTERED, is_common=kind == "common") for kind in ("any", "common")}
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(kept or f"{folder}/lake"))
        whole = whole_filings(lake, [row for row in last if any(row["cik"] in cut for cut in cuts.values())])
        for kind, cut in cuts.items():
            for first in (YEAR - 1, YEAR):
                print(f"A factor of {kind} kind, with the filings from {first} on", flush=True)
                share, flags = measure(lake, [row for row in sections if row["filing_year"] >= first], cut, whole)
                results += [report("  flagged", share, at_least=0.8), report("  flags a filing", flags, at_most=2)]
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
