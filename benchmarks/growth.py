"""A backfill of 3 years, one of 30, and 1% more: bytes, time, the driver's memory, and files."""

import sys
import tempfile
from collections import Counter
from datetime import date
from pathlib import Path

from benchmarks.costs import cost_of, update_cost
from benchmarks.history import History, save_tiny_model
from benchmarks.measure import report
from finlake.store.tables import Store

FIRMS, SENTENCES, PRICED_FIRMS = 666, 40, 60
LAST_DAY, ADDED_UNTIL = date(2023, 12, 31), date(2024, 4, 19)


def most_files(lake: Path) -> int:
    store = Store(str(lake))
    return max(len(store.data_files(table)) for table in store.catalog().stored)


def backfill(folder: Path, years: int) -> tuple[History, Counter[str]]:
    history, model = History(folder / f"files{years}", FIRMS, SENTENCES, PRICED_FIRMS), folder / "model"
    print(history.write(date(LAST_DAY.year - years + 1, 1, 1), LAST_DAY), "filings")
    return history, update_cost(
        folder / f"lake{years}", history.folder, f"--set=sentiment.model={model}", samples_heap=True
    )


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_tiny_model(folder / "model")
        (history, large), (_, small), lake = backfill(folder, 30), backfill(folder, 3), folder / "lake30"
        print(history.write(date(LAST_DAY.year + 1, 1, 1), ADDED_UNTIL), "more filings")
        added = update_cost(lake, history.folder)
        cost_of(lake, "maintain")
        files = most_files(lake)
    tenfold = {"bytes_read": 11, "seconds": 11, "python": 1.3, "heap": 1.3}
    return all(
        [
            *(
                report(f"{key}, for ten times the years", large[key] / small[key], at_most=n)
                for key, n in tenfold.items()
            ),
            *(
                report(f"{key} of 1% more, as a share of the build", added[key] / large[key], at_most=0.04)
                for key in ("bytes_read", "bytes_written", "seconds")
            ),
            report("most files of a table after maintain, for each of its years", files / 31, at_most=1),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
