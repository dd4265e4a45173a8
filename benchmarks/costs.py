"""What commands cost: their time, the driver's memory, and the bytes that their records count."""

import json
import re
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measure import FINLAKE

_PEAKS = ("python", "heap")


def cost_of(lake: Path, *arguments: object, samples_heap: bool = False) -> Counter[str]:
    """Seconds, bytes, and peak megabytes of the driver's Python and of what a full collection leaves on the JVM's heap.

    That heap is the executor's too. Its resident size says nothing, as a JVM fills what it is given.
    """
    collections, peak = lake.with_suffix(".gc"), 0
    # The collections that are forced in order to measure must not shrink the heap, which would slow the run.
    java = f"-Xlog:gc:file={collections}::filecount=0 -XX:MaxHeapFreeRatio=100"
    options = (
        {"spark.cleaner.periodicGC.interval": "20s", "spark.driver.extraJavaOptions": java} if samples_heap else {}
    )
    command = [
        FINLAKE,
        "--lake",
        lake,
        *(f"--set=spark.conf.{key}={value}" for key, value in options.items()),
        *arguments,
    ]
    started, driver = time.perf_counter(), psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, driver.memory_info().rss >> 20)
        time.sleep(0.1)
    assert driver.returncode == 0
    found = Counter(seconds=round(time.perf_counter() - started), python=peak)
    if samples_heap:
        found["heap"] = max(map(int, re.findall(r"Pause Full.*->(\d+)M", collections.read_text())), default=0)
    for counters in last_record(lake)["traffic"].values():
        found.update(counters)
    return found


def update_cost(lake: Path, history: Path, *options: str, samples_heap: bool = False) -> Counter[str]:
    """Of ingesting the filings, prices and any fundamentals in a folder, and then a bare `run`."""
    commands = [("ingest", each.name, each) for each in sorted(history.iterdir())] + [(*options, "run")]
    costs = [cost_of(lake, *each, samples_heap=samples_heap) for each in commands]
    total = sum(costs, Counter[str]())
    for name in _PEAKS:
        total[name] = max(each[name] for each in costs)
    print(f"{lake.name}: {dict(total)}, of which seconds {[each['seconds'] for each in costs]}", flush=True)
    return total


def last_record(lake: Path) -> dict:
    return max((json.loads(each.read_text()) for each in lake.glob("_runs/latest/*.json")), key=lambda each: each["id"])
