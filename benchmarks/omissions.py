"""Risk omissions on the panel: one real risk factor is removed from the filing of 2024 of each held-out firm.

The method's constants were chosen on the other half of the firms.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from itertools import chain
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.lakes import Lake, Rows
from benchmarks.measure import report
from benchmarks.panel import panel_rows
from benchmarks.risk_factors import Span, removals
from finlake.query.sql import with_duckdb
from finlake.store.tables import Store
from finlake.udfs.risks.topics import Sentences, load_topics

YEAR = 2024
LAKES = {
    "with": "With the year before",
    "without": "Without the firm's own report of the year before",
    "alone": f"In a lake of {YEAR} alone",
}
TARGETS = {"with": (0.8, 1.58), "without": (0.6, 2.22)}
"""The share of removals to flag, and the most topics to list for an unaltered filing, on average."""


def cik_of(row: dict) -> int:
    return int(row["cik"])


def altered(row: dict, span: Span | None) -> dict:
    return (
        row | {"text": row["text"][: span[0]] + row["text"][span[1] :]} if span and row["filing_year"] == YEAR else row
    )


def folds_of(rows: Rows, count: int) -> list[set[int]]:
    """Firms of one sector are dealt to different folds, so that most of a firm's peers keep their earlier report."""
    ciks = [cik_of(row) for row in sorted(rows, key=lambda row: (row["sic"], cik_of(row)))]
    return [set(ciks[first::count]) for first in range(count)]


def listed(lake: Lake, rows: Rows) -> dict[int, set[int]]:
    """By CIK, the topics that a lake of these rows lists."""
    lake.ingest(rows)
    lake.command("--profile=demo", "run", "risk_omissions")
    topics = defaultdict(set)
    for row in lake.rows(
        f"SELECT cik, topic FROM risk_omissions JOIN risk_coverage USING (doc_id) WHERE year = {YEAR}"
    ):
        topics[row["cik"]].add(row["topic"])
    return topics


def whole_filings(lake: Lake, rows: Rows) -> dict[int, tuple[np.ndarray, Sentences]]:
    """By CIK, where each sentence of the year's filing starts, and the sentences with their vectors."""
    lake.ingest(rows)
    lake.command("--profile=demo", "run", "sentence_vectors")
    query = f"""SELECT cik, list(start_offset ORDER BY start_offset), list(vector ORDER BY start_offset)
        FROM sentence_vectors JOIN documents USING (doc_id) WHERE filing_year = {YEAR} GROUP BY cik"""
    return {
        cik: (np.array(starts), Sentences([], np.zeros(len(starts), int), np.arange(len(starts)), np.array(vectors)))
        for cik, starts, vectors in with_duckdb(Store(str(lake.path)), query).rows
    }


def topics_removed(lake: Lake, cut: dict[int, Span], whole: dict[int, tuple]) -> dict[int, set[int]]:
    """By CIK, the topics of the removed sentences, under the lake's present model."""
    rows = lake.rows(f"SELECT topic, fingerprint FROM risk_topics WHERE vintage = {YEAR} ORDER BY size_rank")
    model, numbers = load_topics(lake.path / "_models" / rows[0]["fingerprint"]), np.array([r["topic"] for r in rows])
    removed = {}
    for cik, (start, end) in cut.items():
        starts, sentences = whole[cik]
        removed[cik] = set(numbers[model.assign(sentences)[0][(start <= starts) & (starts < end)]].tolist())
    return removed


def measure(lake: Lake, rows: Rows, firms: set[int], cut: dict[int, Span], whole: dict[int, tuple]) -> tuple[list, ...]:
    """As in the paper, a removal is flagged if a listed topic is that of one of the removed sentences.

    Gives whether each is flagged, whether it is even if nothing is removed, and each unaltered filing's flags.
    A filing that gets no verdict counts as a miss.
    """
    cut = {cik: span for cik, span in cut.items() if cik in firms}
    before = listed(lake, rows)
    by_chance = [bool(before[cik] & topics) for cik, topics in topics_removed(lake, cut, whole).items()]
    after = listed(lake, [altered(row, cut.get(cik_of(row))) for row in rows])
    flagged = [bool(after[cik] & topics) for cik, topics in topics_removed(lake, cut, whole).items()]
    return flagged, by_chance, [len(before[cik]) for cik in firms]


def reported(name: str, flagged: list[bool], by_chance: list[bool], flags: list[int]) -> bool:
    print(f"{LAKES[name]}: {sum(flagged)} of {len(flagged)} removals flagged, and {sum(by_chance)} by chance")
    print(f"  topics listed for an unaltered filing: median {median(flags):g}, mean {fmean(flags):.2f}", flush=True)
    if name not in TARGETS:
        return True
    share, most = TARGETS[name]
    shares = report("  flagged", fmean(flagged), at_least=share)
    return all([shares, report("  median", median(flags), at_most=1), report("  mean", fmean(flags), at_most=most)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lake", help="keep the lake, and its cache of sentence vectors, here")
    parser.add_argument("--only", choices=LAKES, nargs="+", default=list(LAKES), help="the lakes to measure")
    parser.add_argument("--folds", type=int, default=3, help="the turns in which firms lack their earlier report")
    parser.add_argument("--common", action="store_true", help="remove only factors that many firms have")
    options, results = parser.parse_args(), []
    sections = [row for row in panel_rows() if row["item"] == "1A" and row["filing_year"] >= YEAR - 1]
    ciks = sorted(set(map(cik_of, sections)))
    held_out = set(random.Random(0).sample(ciks, len(ciks) // 2))
    last = [row for row in sections if row["filing_year"] == YEAR and cik_of(row) in held_out]
    cut = removals(last, options.common)
    turns = {  # the firms that are measured, and those that lack their report of the year before
        "with": [(held_out, set())],
        "without": [(fold, fold) for fold in folds_of(last, options.folds)],
        "alone": [(held_out, set(ciks))],
    }
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(options.lake or f"{folder}/lake"))
        whole = whole_filings(lake, sections)
        for name in options.only:
            parts = []
            for firms, lacking in turns[name]:
                rows = [row for row in sections if row["filing_year"] == YEAR or cik_of(row) not in lacking]
                parts.append(measure(lake, rows, firms, cut, whole))
            results.append(reported(name, *([*chain(*each)] for each in zip(*parts, strict=True))))
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
