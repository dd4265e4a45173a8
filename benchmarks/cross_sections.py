"""The measures as of each filing, on the panel's 10-Ks: against Hoberg and Phillips's own, and on shuffled values."""

import argparse
import csv
import random
import sys
import tempfile
from datetime import date
from pathlib import Path

from scipy.stats import spearmanr

from benchmarks.lakes import FINANCE, Lake, Rows
from benchmarks.measure import report
from benchmarks.panel import panel_rows
from benchmarks.truncation import csv_rows, write_csv

SHUFFLES = 60
TABLES = ("peer_measures", "firm_fluidity", "document_enrichment", "safe_scores")
THEIRS = {"peer_similarity": "tnic3tsimm", "fluidity": "prodmktfluid"}


def shuffled_sales(ciks: list[int]) -> Rows:
    """Real firms' sales, dealt out at random for each year and variable."""
    sales, chance = [row["Total Revenue"] for row in csv_rows("fundamentals_2012_2016.csv.xz")], random.Random(0)
    return [
        {"cik": cik, "period_end": date(year, 6, 30)} | {f"shuffled_{n}": chance.choice(sales) for n in range(SHUFFLES)}
        for year in range(2020, 2025)
        for cik in ciks
    ]


def measure(lake: Lake) -> bool:
    rows = [row for row in panel_rows() if row["item"] in ("1", "1A")]
    lake.ingest(rows)
    figures = shuffled_sales(sorted({row["cik"] for row in rows}))
    lake.command("ingest", "fundamentals", write_csv(lake.path.with_suffix(".csv"), figures))
    lake.command("--profile=demo", "--set=firms.methods=blend", "run", *TABLES)
    own = lake.rows("FROM peer_measures JOIN firm_fluidity USING (doc_id) JOIN firm_documents USING (doc_id)")
    with (FINANCE / "prices" / "tnic_firm_2021_sp500.csv").open() as file:
        theirs = {int(float(row["cik"])): row for row in csv.DictReader(file)}
    for name, other in THEIRS.items():
        both = [(row[name], theirs[row["cik"]][other]) for row in own if row["year"] == 2022 and row["cik"] in theirs]
        pairs = [(a, float(b)) for a, b in both if a is not None and b]
        print(f"{name} against {other}: Spearman {spearmanr(pairs).statistic:.2f} on {len(pairs)} of {len(both)} firms")
    later = [row for row in own if row["year"] > 2021]
    [filings] = lake.rows("""
        SELECT count(DISTINCT doc_id) AS n, avg((2 * least(p_high, p_low) <= 0.05)::INT) AS share
        FROM document_enrichment WHERE vintage > 2021""")
    [years] = lake.rows("SELECT count(p_value) AS n, avg((p_value <= 0.05)::INT) AS share FROM safe_scores")
    filled = {name: sum(row[name] is not None for row in later) for name in (*THEIRS, "peer_tone")}
    filled["safe_enrichment"] = filings["n"]
    return all(
        [
            *(report(f"{name}, filled of {len(later)}", n / len(later), at_least=0.8) for name, n in filled.items()),
            report("shuffled, filings' p-values up to 0.05", filings["share"], at_least=0.03, at_most=0.07),
            report(f"shuffled, {years['n']} years' p-values up to 0.05", years["share"], at_least=0.02, at_most=0.08),
        ]
    )


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lake", help="keep the lake here")
    with tempfile.TemporaryDirectory() as folder:
        return measure(Lake(Path(parser.parse_args().lake or f"{folder}/lake")))


if __name__ == "__main__":
    sys.exit(not main())
