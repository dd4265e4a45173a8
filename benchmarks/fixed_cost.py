"""A night that brings one filing and a day of prices to a small lake, here and in the released commit.

Nearly all of its time is fixed cost. The yardstick is a bare start of Spark with one Delta commit.
"""

import os
import statistics
import sys
import tempfile
import uuid
from datetime import date
from functools import partial
from pathlib import Path

from benchmarks.history import History, save_tiny_model
from benchmarks.measure import command_seconds, report, seconds
from benchmarks.released import PRESENT, Version, released_in
from finlake.engines.jars import DELTA_PACKAGE, local_jars

FIRMS, SENTENCES, PRICED_FIRMS = 73, 24, 24
FIRST_DAY, LAST_DAY, NIGHTS = date(2021, 7, 1), date(2024, 7, 1), [date(2024, 7, 4 + 5 * n) for n in (1, 3)]

BARE_COMMIT = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[*]").config(map={
    "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false",
    "spark.driver.extraClassPath": sys.argv[1], "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}).getOrCreate()
spark.range(1).write.format("delta").save(sys.argv[2])
spark.stop()
"""


def bare_seconds(folder: Path) -> float:
    jars = os.pathsep.join(local_jars("", [DELTA_PACKAGE]))
    return command_seconds(sys.executable, "-c", BARE_COMMIT, jars, folder / uuid.uuid4().hex)


def night_seconds(version: Version, folder: Path) -> float:
    files, model = folder / "files", f"--set=sentiment.model={folder / 'model'}"
    commands = [("ingest", name, files / name) for name in ("filings", "prices")] + [(model, "run")]
    taken = [seconds(partial(version.output, folder / version.name, *each)) for each in commands]
    print(f"{version.name}: filings {taken[0]:.0f} s, prices {taken[1]:.0f} s, run {taken[2]:.0f} s", flush=True)
    return sum(taken)


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_tiny_model(folder / "model")
        history, versions = History(folder / "files", FIRMS, SENTENCES, PRICED_FIRMS), (released_in(folder), PRESENT)
        history.write(FIRST_DAY, last := LAST_DAY)
        for version in versions:
            night_seconds(version, folder)
        PRESENT.output(folder / "other", "ingest", "filings", folder / "files" / "filings" / str(LAST_DAY.year))
        PRESENT.output(folder / "other", "run", "sentences")  # a machine's second run archives Java's classes
        rounds = []
        for night in NIGHTS:
            assert history.write(date.fromordinal(last.toordinal() + 1), last := night)
            rounds.append([bare_seconds(folder), *(night_seconds(version, folder) for version in versions)])
    bare, released, present = map(statistics.mean, zip(*rounds, strict=True))
    print(f"a bare commit takes {bare:.1f} s; a night {released / bare:.2f} times that when released, ", end="")
    print(f"and now {present / bare:.2f} times")
    return report("a night's ratio, as a share of the released commit's", present / released, at_most=0.5)


if __name__ == "__main__":
    sys.exit(not main())
