"""Peers and theme search on the panel's 2024 filings, for each method of embedding."""

import argparse
import csv
import lzma
import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.lakes import FINANCE, Lake, Rows
from benchmarks.measure import report
from benchmarks.panel import panel_rows
from finlake.errors import FinlakeError
from finlake.query.similar import Firms
from finlake.store.tables import Store

RANKS = 5


def filings(year: int, words: int | None = None) -> Rows:
    """With `words`, only the opening of each business section."""
    rows = [
        row for row in panel_rows() if row["filing_year"] == year and row["item"] in ("1", "1A")[: 1 if words else 2]
    ]
    return [row | {"text": " ".join(row["text"].split()[:words])} for row in rows] if words else rows


def average_precision(hits: Sequence[bool], relevant: int) -> float:
    return sum(sum(hits[:rank]) / rank for rank, hit in enumerate(hits[:RANKS], 1) if hit) / min(RANKS, relevant)


def peer_scores(lake: Lake, rows: Rows) -> dict[str, dict[int, float]]:
    """By method and CIK, against two-digit SIC codes."""
    groups = {row["cik"]: row["sic"][:2] for row in rows}
    sizes, scores = Counter(groups.values()), dict[str, dict[int, float]]()
    for row in lake.rows("SELECT method, cik, list(peer_cik ORDER BY rank) AS peers FROM firm_peers GROUP BY ALL"):
        own = groups[row["cik"]]
        hits = [groups[peer] == own for peer in row["peers"]]
        scores.setdefault(row["method"], {})[row["cik"]] = average_precision(hits, sizes[own] - 1)
    return scores


def listed(rows: Rows) -> dict[int, dict[str, str]]:
    with lzma.open(FINANCE / "prices" / "sp500_cik_sector_2023.csv.xz", "rt") as lines:
        ciks = {row["cik"] for row in rows}
        return {int(row["CIK"]): row for row in csv.DictReader(lines) if int(row["CIK"]) in ciks}


def theme_score(lake: Lake, method: str, rows: Rows) -> float:
    """The names of the GICS sub-industries that have two firms or more. A theme that gets no answer scores 0."""
    names = {cik: row["GICS Sub-Industry"] for cik, row in listed(rows).items()}
    firms, scores = Firms(Store(str(lake.path)), method, None, 200), []
    for name, size in Counter(names.values()).items():
        try:
            found = [row[1] for row in firms.near_theme(name).rows if row[1] in names] if size > 1 else None
        except FinlakeError:
            found = []
        scores += [] if found is None else [average_precision([names[cik] == name for cik in found], size)]
    return fmean(scores)


def teach_half(lake: Lake, rows: Rows) -> set[int]:
    """Gives the lake sectors, tickers and so prices for half of the firms, and returns the others."""
    ciks = sorted({row["cik"] for row in rows})
    taught, known = set(random.Random(0).sample(ciks, len(ciks) // 2)), listed(rows)
    with (path := lake.path.with_suffix(".csv")).open("w") as file:
        lines = [(cik, known[cik]["Symbol"], known[cik]["GICS Sector"]) for cik in taught & known.keys()]
        csv.writer(file).writerows([("cik", "ticker", "sector"), *sorted(lines)])
    lake.command("ingest", "companies", str(path))
    lake.command("ingest", "prices", str(FINANCE / "prices" / "sp500_daily_2015_2020.parquet"))
    return set(ciks) - taught


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", default="blend,lsa,doc2vec")
    parser.add_argument("--words", type=int, help="embed only so many of each business section's first words")
    parser.add_argument("--year", type=int, default=2024)
    parser.add_argument("--lake", help="keep the lake here")
    arguments = parser.parse_args()
    rows, methods = filings(arguments.year, arguments.words), arguments.methods.split(",")
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(arguments.lake or f"{folder}/lake"))
        lake.ingest([row | {"sic": None} for row in rows])
        unseen = teach_half(lake, rows) if "tuned" in methods else {row["cik"] for row in rows}
        lake.command("--profile=demo", f"--set=firms.methods={arguments.methods}", "run", "firm_peers")
        scores = peer_scores(lake, rows)
        for method in methods:
            held_out, theme = fmean(scores[method].get(cik, 0) for cik in unseen), theme_score(lake, method, rows)
            print(f"{method}: MAP@5 {held_out:.3f} on {len(unseen)} firms; themes {theme:.3f}", flush=True)
    if "blend" in methods and not arguments.words:
        raise SystemExit(not report("the default's MAP@5", fmean(scores["blend"].values()), at_least=0.5))


if __name__ == "__main__":
    main()
