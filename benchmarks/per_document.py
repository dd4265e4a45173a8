"""Processor time for 1,000 sentences of the per-document jobs that need no model, against the released commit's.

Each version runs them through its own command, on a lake of real text and on a fifth of that lake. The difference
leaves out the cost of starting. The time is that of all processes: the driver, the JVM and Spark's Python workers.

The jobs were tuned on one half of the companies, filings, calls and prospectuses. The other half is measured here,
and of its companies every second one.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from benchmarks.measure import FILINGS, report
from benchmarks.panel import panel_rows
from benchmarks.released import PRESENT, Version, released_in

JOBS = [
    *("call_turns", "list_items", "non_gaap_mentions", "non_gaap_deltas", "call_tone"),
    *("document_tone", "section_changes", "numerals", "document_cues", "term_mentions"),
]
OPTIONS = ["--set=non_gaap.scorers=lexicons"]
DATA = FILINGS.parents[1]
HALVES = {"tuning": 0, "held-out": 1}
SMALL_LAKE_STEP = 5
"""The small lake has every fifth file. With far fewer, the JVM would compile its busy loops only for the large one."""
POLL_SECONDS = 0.1


def write_sources(folder: Path, half: int) -> dict[str, list[Path]]:
    """Files for each kind of `ingest`. A file of `texts` has one company's 10-Ks of four years."""
    rows = panel_rows()
    calls = pq.read_table(DATA / "finance" / "transcripts" / "streetevents_corpus.parquet").to_pylist()
    written = {
        "texts": {
            f"{cik}.jsonl": "\n".join(json.dumps(row) for row in rows if row["cik"] == cik)
            for cik in sorted({row["cik"] for row in rows})[half::4]
        },
        "calls": {call["file_name"]: call["text"] for call in calls[half::2]},
    }
    for files in written.values():
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    return {kind: [folder / name for name in files] for kind, files in written.items()} | {
        "filings": sorted(FILINGS.iterdir())[half::2],
        "prospectuses": sorted((DATA / "prospectus" / "pdf").iterdir(), key=lambda each: each.stat().st_size)[half::2],
    }


def ingest(version: Version, folder: Path, sources: dict[str, list[Path]]) -> None:
    """Makes the lakes `large` and `small` in the folder."""
    for kind, files in sources.items():
        version.output(folder / "large", "ingest", kind, *files)
    shutil.copytree(folder / "large", folder / "small")
    others = [file for files in sources.values() for number, file in enumerate(files) if number % SMALL_LAKE_STEP]
    version.output(folder / "small", "remove", *others)


def build_sentences(version: Version, lake: Path) -> int:
    """Builds all that comes before the measured jobs, and returns the number of sentences."""
    version.output(lake, "run", "sentences")
    return json.loads(version.output(lake, "sql", "SELECT count(*) AS n FROM sentences", "--format", "jsonl"))["n"]


def core_seconds(version: Version, lake: Path) -> float:
    """Runs the jobs. The processes are polled, because nothing waits for Spark's workers and adds up their time."""
    by_process: dict[psutil.Process, float] = {}
    with lake.with_suffix(".log").open("w") as log:
        driver = version.start(lake, *OPTIONS, "run", *JOBS, stdout=subprocess.DEVNULL, stderr=log)
        while driver.poll() is None:
            time.sleep(POLL_SECONDS)
            with suppress(psutil.Error):
                for process in [driver, *driver.children(recursive=True)]:
                    times = process.cpu_times()
                    by_process[process] = times.user + times.system
    assert driver.returncode == 0, lake.with_suffix(".log").read_text()
    return sum(by_process.values())


def rate(version: Version, folder: Path) -> float:
    """Core-seconds for 1,000 further sentences."""
    sentences, seconds = {}, {}
    for size in ("small", "large"):
        lake = shutil.copytree(folder / size, folder / f"{version.name}-{size}")
        sentences[size], seconds[size] = build_sentences(version, lake), core_seconds(version, lake)
        print(f"{version.name}: {seconds[size]:.1f} core-seconds for {sentences[size]:,} sentences", flush=True)
    return 1000 * (seconds["large"] - seconds["small"]) / (sentences["large"] - sentences["small"])


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--keep", type=Path, help="a new folder to build the lakes in, and to leave them in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (folder := (options.keep or Path(name) / "lakes").resolve()).mkdir()
        versions = released_in(folder), PRESENT
        ingest(versions[0], folder, write_sources(folder, HALVES[options.half]))
        released, present = (rate(version, folder) for version in versions)
    print(f"core-seconds for 1,000 sentences: {released:.3f} when released, and now {present:.3f}")
    return report("share of the released commit's time", present / released, at_most=0.333)


if __name__ == "__main__":
    sys.exit(not main())
