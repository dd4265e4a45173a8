"""Memory for one huge submission, and time and memory for ten times the filings, through the command."""

import gzip
import random
import re
import subprocess
import sys
import tempfile
import time
from binascii import b2a_uu
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measure import FILINGS, FINLAKE, report

COPIES = 10


def watch(*arguments: object) -> Counter[str]:
    """Seconds, and peak megabytes of the driver, the JVM, and the largest worker with its parser process."""
    started, peaks = time.perf_counter(), Counter[str]()
    driver = psutil.Popen([FINLAKE, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.Error):
            peaks |= Counter(driver=driver.memory_info().rss >> 20)
            for jvm in driver.children():
                peaks |= Counter(jvm=jvm.memory_info().rss >> 20)
                for worker in (worker for daemon in jvm.children() for worker in daemon.children()):
                    peaks |= Counter(worker=sum(each.memory_info().rss for each in (worker, *worker.children())) >> 20)
        time.sleep(0.1)
    assert driver.returncode == 0
    return peaks + Counter(seconds=round(time.perf_counter() - started))


def write_huge(path: Path, submission: bytes) -> None:
    chance = random.Random(0)
    binary = b"".join(b2a_uu(chance.randbytes(45)) for _ in range(170_000))
    head, closing, tail = submission.rpartition(b"</SEC-DOCUMENT>")
    with gzip.open(path, "wb", 0) as file:
        file.write(head)
        for _ in range(50):
            file.write(
                b"<DOCUMENT>\n<TYPE>GRAPHIC\n<TEXT>\nbegin 644 a.jpg\n" + binary + b"end\n</TEXT>\n</DOCUMENT>\n"
            )
        file.write(closing + tail)


def main() -> bool:
    raw = {path.name: gzip.decompress(path.read_bytes()) for path in sorted(FILINGS.iterdir())}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_huge(folder / "huge.txt.gz", max((data for data in raw.values() if b"</SEC-DOCUMENT>" in data), key=len))
        huge = watch("--lake", folder / "huge", "ingest", "filings", folder / "huge.txt.gz")
        print(f"a submission of {(folder / 'huge.txt.gz').stat().st_size / 1e6:.0f} MB:", dict(huge))
        for copy in range(COPIES):
            (folder / "in" / str(copy)).mkdir(parents=True)
            for file, data in raw.items():  # each copy gets an accession number of its own
                renumbered = re.sub(rb"\d(\d{9}-\d\d-\d{6})", rb"%d\1" % copy, data[:5000]) + data[5000:]
                (folder / "in" / str(copy) / f"{copy}{file[1:-3]}").write_bytes(renumbered)
        runs = []
        for source in (folder / "in" / "0", folder / "in"):
            # An embedded JVM is driver and executor in one, and fills whatever heap it is given.
            lake = ("--lake", folder / f"lake{len(runs)}", "--set", "spark.driver_memory=1g")
            ingest, cut = watch(*lake, "ingest", "filings", source), watch(*lake, "run", "sentences")
            runs.append(ingest | cut | Counter(seconds=ingest["seconds"] + cut["seconds"]))
            print(f"{sum(path.is_file() for path in source.rglob('*'))} filings to sentences:", dict(runs[-1]))
    return all(
        [
            report("worker memory for the huge submission, MB", huge["worker"], at_most=2000),
            report("time for ten times the filings", runs[1]["seconds"] / runs[0]["seconds"], at_most=11),
            report("driver memory for ten times the filings", runs[1]["driver"] / runs[0]["driver"], at_most=1.1),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
