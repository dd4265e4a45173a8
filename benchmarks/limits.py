"""Small inputs that would fill the memory, beside sound ones. A command that takes 4 GB is ended."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import FINLAKE, lake_rows, report
from finlake.udfs.text.sentences import MAX_SENTENCE_CHARACTERS

CAP_GB = 4
SMALL_HEAP = "--set=spark.driver_memory=1g"
"""A JVM fills the heap that it is given, and the default one is as large as the cap."""
PHRASE = "adjusted EBITDA rose 5% to $12 million and "


def write_inputs(folder: Path, is_sound: bool) -> None:
    texts = {"sound": "Adjusted EBITDA rose 5% to $12 million. Costs fell."}
    folder.mkdir()
    if not is_sound:
        texts["endless"] = PHRASE * (10**6 // len(PHRASE)) + "so on."
        texts["at the limit"] = PHRASE * (MAX_SENTENCE_CHARACTERS // len(PHRASE) - 1) + "so on."
        column = pa.DictionaryArray.from_arrays([0] * 5000, ["a" * 10**6])
        pq.write_table(pa.table({"text": column}), folder / "swollen.parquet", compression="zstd", store_schema=False)
        print(f"5 GB of text in {(folder / 'swollen.parquet').stat().st_size} bytes of Parquet")
    rows = ({"id": name, "item": "7", "date": "2024-01-05", "text": text} for name, text in texts.items())
    (folder / "texts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def capped(*arguments: object) -> tuple[float, float]:
    """The seconds, and the most gigabytes that all of the command's processes held together."""
    started, peak = time.perf_counter(), 0.0
    driver = psutil.Popen([FINLAKE, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.Error):
            family = [driver, *driver.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family) / 1e9)
            for each in family if peak > CAP_GB else ():
                each.kill()
        time.sleep(0.2)
    assert driver.returncode in (0, 3), f"it ended with {driver.returncode}, at {peak:.1f} GB"
    return time.perf_counter() - started, peak


def main() -> bool:
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in ("sound", "swollen"):
            write_inputs(Path(folder, name), name == "sound")
            options = "--lake", (lake := Path(folder, f"{name}-lake")), "--profile=demo", SMALL_HEAP
            found[name] = [capped(*options, "ingest", "texts", Path(folder, name)), capped(*options, "run")]
            print(name, [f"{seconds:.0f} s, {peak:.2f} GB" for seconds, peak in found[name]], flush=True)
        print(*lake_rows(lake, "SELECT doc_id, stage, reason FROM rejects"), sep="\n")
        finished = lake_rows(lake, "SELECT DISTINCT doc_id FROM non_gaap_deltas WHERE scorer = 'model' ORDER BY 1")
    assert [row["doc_id"] for row in finished] == ["at the limit", "sound"], finished
    sound, swollen = (sum(seconds for seconds, _ in each) for each in found.values())
    return all(
        [
            report("gigabytes", max(peak for _, peak in found["swollen"]), at_most=CAP_GB),
            report("time, against the sound document alone", swollen / sound, at_most=2),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
