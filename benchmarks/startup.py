"""The two demos, a run with nothing to do, and a query, against a bare Spark start. Run each once before."""

import contextlib
import sys
import tempfile

from benchmarks.measure import FINLAKE, command_seconds, report

BARE_SPARK = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[*]").config(map={
    "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"
}).getOrCreate()
spark.range(1).count()
spark.stop()
"""


def main() -> bool:
    with tempfile.TemporaryDirectory() as lake:
        finlake = (FINLAKE, "--lake", lake, "--profile", "demo")
        before = command_seconds(sys.executable, "-c", BARE_SPARK)
        demo = command_seconds(*finlake, "demo")
        bare = (before + command_seconds(sys.executable, "-c", BARE_SPARK)) / 2
        command_seconds(*finlake, "run")  # the demo leaves the tables that it does not show
        idle = command_seconds(*finlake, "run")
        query = command_seconds(*finlake, "sql", "SELECT scorer, avg(delta) FROM non_gaap_deltas GROUP BY ALL")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # the report is written there
        full = command_seconds(FINLAKE, "demo", "--all")
    print(f"seconds: bare Spark {bare:.1f}, demo {demo:.0f}, demo --all {full:.0f}")
    print(f"seconds: idle run {idle:.1f}, query {query:.2f}")
    return all(
        [
            report("demo, times bare Spark", demo / bare, at_most=10),
            report("demo --all, times bare Spark", full / bare, at_most=45),
            report("idle run, times bare Spark", idle / bare, at_most=1.5),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
