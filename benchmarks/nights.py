"""The same night on 3 years of history and on 12, without a model and with one. It must end as a fresh build does."""

import sys
import tempfile
from collections import Counter
from datetime import date
from pathlib import Path

from benchmarks.costs import cost_of, last_record, update_cost
from benchmarks.history import History, save_tiny_model
from benchmarks.measure import report
from finlake.store.tables import Store
from tests.comparing import differences

FIRMS, SENTENCES, PRICED_FIRMS = 365, 24, 60
LAST_DAY, NIGHTS = date(2024, 7, 1), {"without a model": date(2024, 7, 2), "with a model": date(2024, 7, 3)}


def nights_after(folder: Path, years: int) -> dict[str, Counter[str]]:
    history, lake = History(folder / f"files{years}", FIRMS, SENTENCES, PRICED_FIRMS), folder / f"lake{years}"
    history.write(LAST_DAY.replace(year=LAST_DAY.year - years), LAST_DAY)
    update_cost(lake, history.folder, "--set=run.models=false")
    found = {}
    for name, night in NIGHTS.items():
        option = "--set=run.models=false" if name == "without a model" else f"--set=sentiment.model={folder / 'model'}"
        cost_of(lake, option, "run")
        assert history.write(night, night)
        found[name] = update_cost(lake, history.folder, option)
        print("  read by run:", {table: each["bytes_read"] for table, each in last_record(lake)["traffic"].items()})
    return found


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_tiny_model(folder / "model")
        short, long = nights_after(folder, 3), nights_after(folder, 12)
        update_cost(folder / "fresh", folder / "files3", f"--set=sentiment.model={folder / 'model'}")
        differing = differences(Store(str(folder / "lake3")), Store(str(folder / "fresh")))
    return all(
        [
            *(
                report(
                    f"{key} in a night {night}, on 12 years against 3",
                    long[night][key] / short[night][key],
                    at_most=1.3,
                )
                for night in NIGHTS
                for key in ("bytes_read", "bytes_written")
            ),
            report(f"tables that differ from a fresh build {differing}", len(differing), at_most=0),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
