"""The same night on 3 years of history and on 12, with every measure on. It may fit nothing and change no known row."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from benchmarks.costs import cost_of, last_record, update_cost
from benchmarks.every_measure import COLUMNS, YEARLY, profile_in
from benchmarks.history import History
from benchmarks.lakes import Lake
from benchmarks.measure import report
from finlake.catalog.discovery import discovered
from finlake.store.tables import Store
from tests.truncating import look_ahead

FIRMS, SENTENCES, PRICED_FIRMS = 40, 24, 10
NIGHT = date(2024, 7, 1)
"""The day on which the 21st firm files."""


def night_after(folder: Path, years: int, options: list[str]) -> Counter[str]:
    history, lake = History(folder / f"files{years}", FIRMS, SENTENCES, PRICED_FIRMS, True), folder / f"lake{years}"
    history.write(NIGHT.replace(year=NIGHT.year - years), NIGHT - timedelta(days=1))
    Lake(lake).command("ingest", "labels", "topics", str(folder / "topics.csv"))
    for each in sorted(history.folder.iterdir()):
        cost_of(lake, "ingest", each.name, each)
    cost_of(lake, *options, "run", *COLUMNS, *YEARLY)
    cost_of(lake, *options, "run")
    before = shutil.copytree(lake, folder / f"before{years}")
    assert history.write(NIGHT, NIGHT)
    cost = update_cost(lake, history.folder, *options)
    record = last_record(lake)
    print("  read by run:", {table: each["bytes_read"] for table, each in record["traffic"].items()})
    vintages = [each for each in record["tables"] if discovered().jobs[each["table"]].unit == "vintage"]
    cost["vintages"] = sum(each["result"] != "up to date" for each in vintages)
    cost["models"] = len(list(lake.glob("_models/*"))) - len(list(before.glob("_models/*")))
    changed, _ = look_ahead(discovered(), Store(str(before)), Store(str(lake)), datetime.combine(NIGHT, time(), UTC))
    print("  changed:", changed, Lake(lake).rows("FROM features ORDER BY available_at DESC LIMIT 1"))
    cost["changed"] = len(changed)
    return cost


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lakes", type=Path, help="keep the lakes in this empty folder")
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as threads:
        folder = parser.parse_args().lakes or Path(name)
        options = profile_in(folder)
        short, long = threads.map(lambda years: night_after(folder, years, options), (3, 12))
    both = short + long
    return all(
        [
            *(
                report(f"{key}, 12 years against 3", long[key] / short[key], at_most=1.3)
                for key in ("bytes_read", "bytes_written")
            ),
            report("vintages that were computed again, and new models", both["vintages"] + both["models"], at_most=0),
            report("tables in which a known row changed", both["changed"], at_most=0),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
