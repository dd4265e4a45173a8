"""Processor time for 1,000 sentences of the per-document jobs that need no model, against the released commit's.

Each version runs them through its own command, on a lake of real text and on a fifth of that lake. The difference
leaves out the cost of starting. The time is that of all processes: the driver, the JVM and Spark's Python workers.

The jobs were tuned on one half of the companies, filings, calls and prospectuses. The other half is measured here.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from benchmarks.measure import FILINGS, report
from benchmarks.panel import panel_rows

RELEASED = "077a757"
JOBS = [
    *("call_turns", "list_items", "non_gaap_mentions", "non_gaap_deltas", "call_tone"),
    *("document_tone", "section_changes", "numerals", "document_cues", "term_mentions"),
]
CHECKOUT = Path(__file__).resolve().parents[1]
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
            for cik in sorted({row["cik"] for row in rows})[half::2]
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


def start(code: Path, lake: Path, *arguments: object, **streams: object) -> psutil.Popen:
    """Starts the command of the checkout in `code`. Spark's workers inherit the path."""
    command = [sys.executable, "-m", "finlake", "--lake", lake, "--set=non_gaap.scorers=lexicons", *arguments]
    variables = os.environ | {"PYTHONPATH": str(code / "src")}
    return psutil.Popen(list(map(str, command)), env=variables, cwd=lake.parent, text=True, **streams)


def output(code: Path, lake: Path, *arguments: object) -> str:
    process = start(code, lake, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    printed, log = process.communicate()
    assert process.returncode == 0, log
    return printed


def ingest(code: Path, folder: Path, sources: dict[str, list[Path]]) -> None:
    """Makes the lakes `large` and `small` in the folder."""
    for kind, files in sources.items():
        output(code, folder / "large", "ingest", kind, *files)
    shutil.copytree(folder / "large", folder / "small")
    others = [file for files in sources.values() for number, file in enumerate(files) if number % SMALL_LAKE_STEP]
    output(code, folder / "small", "remove", *others)


def build_sentences(code: Path, lake: Path) -> int:
    """Builds all that comes before the measured jobs, and returns the number of sentences."""
    output(code, lake, "run", "sentences")
    return json.loads(output(code, lake, "sql", "SELECT count(*) AS n FROM sentences", "--format", "jsonl"))["n"]


def core_seconds(code: Path, lake: Path) -> Counter[str]:
    """Runs the jobs. Each one is charged with the time up to its line in the log, and `all` with the whole command's.

    The processes are polled, because nothing waits for Spark's workers and so nothing adds up their time.
    """
    by_process: dict[psutil.Process, float] = {}
    by_job, log = Counter[str](), lake.with_suffix(".log")
    with log.open("w") as written, log.open() as read:
        driver = start(code, lake, "run", *JOBS, stdout=subprocess.DEVNULL, stderr=written)
        while driver.poll() is None:
            time.sleep(POLL_SECONDS)
            with suppress(psutil.Error):
                for process in [driver, *driver.children(recursive=True)]:
                    times = process.cpu_times()
                    by_process[process] = times.user + times.system
            for job in re.findall(r"(\w+): .*, in \d+ s", read.read()):
                by_job[job] += sum(by_process.values()) - by_job.total()
    assert driver.returncode == 0, log.read_text()
    return Counter(by_job, all=sum(by_process.values()))


def rates(name: str, code: Path, folder: Path) -> dict[str, float]:
    """Core-seconds for 1,000 further sentences, for each job and for `all`."""
    sentences, seconds = {}, {}
    for size in ("small", "large"):
        lake = shutil.copytree(folder / size, folder / f"{name}-{size}")
        sentences[size], seconds[size] = build_sentences(code, lake), core_seconds(code, lake)
        print(f"{name}: {seconds[size]['all']:.1f} core-seconds for {sentences[size]:,} sentences", flush=True)
    thousands = (sentences["large"] - sentences["small"]) / 1000
    return {job: (seconds["large"][job] - seconds["small"][job]) / thousands for job in [*JOBS, "all"]}


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--keep", type=Path, help="a new folder to build the lakes in, and to leave them in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (folder := (options.keep or Path(name) / "lakes").resolve()).mkdir()
        archive = subprocess.run(["git", "archive", RELEASED], cwd=CHECKOUT, check=True, stdout=subprocess.PIPE).stdout
        (code := folder / RELEASED).mkdir()
        subprocess.run(["tar", "x"], cwd=code, input=archive, check=True)
        ingest(code, folder, write_sources(folder, HALVES[options.half]))
        released, present = rates("released", code, folder), rates("present", CHECKOUT, folder)
    print(f"{'core-seconds for 1,000 sentences':34}{'released':>9}{'present':>9}")
    for job in released:
        print(f"{job:34}{released[job]:9.3f}{present[job]:9.3f}")
    return report("share of the released commit's time", present["all"] / released["all"], at_most=0.333)


if __name__ == "__main__":
    sys.exit(not main())
