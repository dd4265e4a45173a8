"""The truncation test: a lake given only what was public by a moment equals the full lake on all known by then.

It runs on real 10-Ks, calls, prospectuses, prices and fundamentals. The fundamentals end before the 10-Ks begin, so
their dates are moved on by seven years. A planted job looks ahead, and must be the only one that is caught.
"""

import argparse
import csv
import lzma
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from benchmarks.every_measure import COLUMNS, YEARLY, profile_in
from benchmarks.lakes import FINANCE, Lake, Rows
from benchmarks.measure import report
from benchmarks.panel import panel_rows
from benchmarks.terms import FINSIM
from finlake.catalog.discovery import discovered
from finlake.catalog.modules import jobs_in
from finlake.store.tables import Store
from tests.truncating import look_ahead

WARM_UP = datetime(2021, 2, 20, tzinfo=UTC)
MOMENTS = [WARM_UP, *(datetime(*day, tzinfo=UTC) for day in ((2022, 8, 20), (2023, 1, 1), (2023, 2, 18)))]
SECTORS, FIRMS_A_SECTOR, CHARACTERS = 4, 6, 7000
TABLES = [*COLUMNS, *YEARLY, "word_drift", "risk_label_queue", "term_classes", "prospectus_instruments"]
TABLES += [
    "volatility_errors",
    "non_gaap_tests",
    "non_gaap_mix",
    "call_tone",
    "call_cues",
    "amendments",
    "length_ranks",
]
PROSPECTUSES = {"en_edr_amethis_ii_kid.pdf": "2021-05-03", "en_aberdeen_liquidity_prospectus_2022.pdf": "2022-11-01"}
LEAK = """
from pyspark.sql import Window, functions as F
from finlake import Column, Table, job

COLUMNS = Column("doc_id", "string"), Column("rank", "long")
RANKS = Table("length_ranks", "A text's rank by length.", ("doc_id",), COLUMNS)

@job(RANKS, inputs=["documents"], unit="table")
def length_ranks(documents, context):
    return documents.select("doc_id", F.rank().over(Window.orderBy(F.length("text"))).alias("rank"))
"""


def csv_rows(name: str) -> Rows:
    with lzma.open(FINANCE / "prices" / name, "rt") as lines:
        return list(csv.DictReader(lines))


def chosen_firms() -> tuple[Rows, Rows, dict[int, str]]:
    """The openings of the sections of 2021 to 2023, the fundamentals, and the tickers, of firms that have all three."""
    figures = [
        {
            "ticker": row["Ticker Symbol"],
            "period_end": ended.replace(year=ended.year + 7, day=min(28, ended.day)).date(),
        }
        | {name: row[name] for name in ("Total Revenue", "Total Assets", "Operating Income")}
        for row in csv_rows("fundamentals_2012_2016.csv.xz")
        if 2013 <= (ended := datetime.strptime(row["Period Ending"], "%d-%m-%y")).year <= 2016
    ]
    years = Counter(row["ticker"] for row in figures)
    tickers = {
        int(row["CIK"]): row["Symbol"] for row in csv_rows("sp500_cik_sector_2023.csv.xz") if years[row["Symbol"]] > 2
    }
    rows = [row for row in panel_rows() if row["filing_year"] <= 2023 and row["cik"] in tickers]
    sectors = {row["cik"]: row["sic"][:2] for row in rows}
    largest = (code for code, _ in Counter(sectors.values()).most_common(SECTORS))
    ciks = {
        cik for code in largest for cik in sorted(each for each in sectors if sectors[each] == code)[:FIRMS_A_SECTOR]
    }
    tickers = {cik: tickers[cik] for cik in ciks}
    texts = [
        row | {"id": f"{row['cik']}-{row['filing_year']}", "text": row["text"][:CHARACTERS]}
        for row in rows
        if row["cik"] in ciks
    ]
    return texts, [row for row in figures if row["ticker"] in tickers.values()], tickers


def write_csv(path: Path, rows: Rows) -> str:
    with path.open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def bring(lake: Lake, full: Lake | None = None, moment: datetime | None = None) -> None:
    """Ingest everything, or what the full lake says was public by the moment."""
    (texts, figures, tickers), folder = chosen_firms(), lake.path.parent
    files = [*(FINANCE / "transcripts" / "motley_fool_2022_json").iterdir()]
    files += [FINSIM.parent / "pdf" / name for name in PROSPECTUSES]
    if full:
        public = f"WHERE available_at <= TIMESTAMPTZ '{moment}'"
        known = {each for row in full.rows(f"SELECT doc_id, source FROM documents {public}") for each in row.values()}
        periods = {tuple(row.values()) for row in full.rows(f"SELECT ticker, period_end FROM fundamentals {public}")}
        texts, files = [row for row in texts if row["id"] in known], [each for each in files if str(each) in known]
        figures = [row for row in figures if (row["ticker"], str(row["period_end"])) in periods]
    if moment in (None, WARM_UP):
        listed = [{"cik": cik, "ticker": ticker} for cik, ticker in tickers.items()]
        lake.command("ingest", "companies", write_csv(lake.path.with_suffix(".companies.csv"), listed))
        lake.command("ingest", "labels", "topics", str(folder / "topics.csv"))
        lake.command("ingest", "labels", "terms", str(FINSIM / "finsim2020_train.json"))
        for name in ("henry", "qdap"):
            lake.command("ingest", "lexicon", name, str(FINANCE / "lexicons" / f"{name}.csv"))
    lake.ingest(texts)
    held = {row["source"] for row in lake.rows("SELECT source FROM documents")}
    files = [each for each in files if str(each) not in held]
    if calls := [str(each) for each in files if each.name not in PROSPECTUSES]:
        lake.command("ingest", "calls", *calls)
    for path in (each for each in files if each.name in PROSPECTUSES):
        lake.command("ingest", "prospectuses", str(path), f"--date={PROSPECTUSES[path.name]}")
    lake.command("ingest", "fundamentals", write_csv(lake.path.with_suffix(".figures.csv"), figures))
    duckdb.sql(f"""
        FROM '{FINANCE / "prices" / "sp500_daily_2018_2024.parquet"}' WHERE ticker IN {tuple(tickers.values())}
        AND date >= '2020-01-01' AND date < '{moment.date() if moment else "2024-03-01"}'
    """).write_parquet(prices := str(lake.path.with_suffix(".prices.parquet")))
    lake.command("ingest", "prices", prices)


def measure(folder: Path) -> bool:
    (module := folder / "leak.py").write_text(LEAK)
    settings = {"modules": str(module), "volatility.min_documents": 20, "safe.neighbours": 5, "firms.max_age_days": 500}
    settings |= {"word_drift.words": "customer,product,market,regulation", "word_drift.uses": 200}
    options = profile_in(folder, "sentence-transformers/all-MiniLM-L6-v2", **settings)
    full, truncated = (Lake(folder / name, tuple(options)) for name in ("full", "truncated"))
    catalog, verdicts = discovered(jobs_in([str(module)])[0]), []
    bring(full)
    with ThreadPoolExecutor() as threads:
        built = threads.submit(full.command, "run", *TABLES)
        for moment in MOMENTS:
            bring(truncated, full, moment)
            truncated.command("run", *TABLES)
            built.result()
            found, compared = look_ahead(catalog, Store(str(truncated.path)), Store(str(full.path)), moment)
            filled = {name: rows for name, rows in compared.items() if rows}
            columns = zip(catalog.tables["features"].names, zip(*compared["features"], strict=True), strict=True)
            empty = [name for name, values in columns if all(each is None for each in values)]
            print(f"{moment.date()}: {sum(map(len, filled.values())):,} rows of {len(filled)} tables", flush=True)
            print("  no rows known in", ", ".join(compared.keys() - filled.keys()))
            verdicts.append(report("  planted leaks caught", int(bool(found.pop("length_ranks", None))), at_least=1))
            verdicts.append(report(f"  other tables that differ {str(found)[:3000]}", len(found), at_most=0))
            if moment != WARM_UP:
                verdicts.append(report(f"  columns of features without a value {empty}", len(empty), at_most=0))
    return all(verdicts)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lakes", type=Path, help="keep the lakes in this empty folder")
    with tempfile.TemporaryDirectory() as folder:
        return measure(parser.parse_args().lakes or Path(folder))


if __name__ == "__main__":
    sys.exit(not main())
