"""Search on a tenth of the panel's filings, on all of them, and on all of them in a year's worth of small files."""

import math
import statistics
import sys
import tempfile
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

import deltalake

from benchmarks.lakes import Lake, Rows
from benchmarks.measure import FINLAKE, command_seconds, report, seconds
from benchmarks.panel import panel_rows
from finlake.engines.session import Session
from finlake.query.index.layout import list_parts
from finlake.query.index.upkeep import index_files, unindexed_files
from finlake.query.search import Search, search
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.settings.loading import load_settings
from finlake.store.tables import Store

NIGHTS, REPEATS = 365, 5
RARE_PHRASE = '"hydraulic fracturing"'
TIMED = [RARE_PHRASE, "tariff", "supply shortage risk", '"supply chain"', '"of the"']
CHECKED = [
    *(Search(words, limit=100) for words in TIMED),
    Search('"interest rates may" COVID-19 10-K U.S. 2021', limit=100),
    Search('nestlé "société générale" moody’s', limit=100),
    Search('"climate change" litigation', items=["1A"], since=date(2022, 1, 1), until=date(2023, 6, 30), limit=100),
    Search("natural gas prices", companies=["eqt"], weights={"1": 2}, limit=100),
]


def built(path: Path, rows: Rows) -> Path:
    (lake := Lake(path)).ingest(rows)
    lake.command("run", "sections")
    store = Store(str(path))
    index_bytes = sum(each.size for files in list_parts(store.root).values() for each in files.values())
    sizes = [Path(file).stat().st_size for file in store.files(SECTIONS)]
    print(
        f"{path.name}: {sum(len(row['text']) for row in rows) / 1e6:.1f} million characters; "
        f"sections has {len(sizes)} files of {sum(sizes) / 1e6:.1f} MB in all, and the index {index_bytes / 1e6:.1f} MB"
    )
    return path


def split_into_nights(source: Path, lake: Path) -> Path:
    """The same rows in as many files as a year of nightly runs would leave, with no `maintain`."""
    with Session(load_settings(None, {"lake": str(lake)})) as session, session.store.writing():
        for table in (DOCUMENTS, SECTIONS):
            session.store.create(table)
            rows = deltalake.DeltaTable(source / table.name).to_pyarrow_table().sort_by("doc_id")
            for night in range(NIGHTS):
                start, end = (len(rows) * each // NIGHTS for each in (night, night + 1))
                deltalake.write_deltalake(lake / table.name, rows[start:end], mode="append")
        index_files(session, unindexed_files(session.store))
    return lake


def function_seconds(lake: Path, words: str, use_index: bool = True) -> float:
    return seconds(lambda: search(Store(str(lake)), Search(words), use_index))


def search_command_seconds(lake: Path, words: str) -> float:
    return command_seconds(FINLAKE, "--lake", lake, "search", words)


def medians(*measures: Callable[[], float]) -> list[float]:
    """They take turns, so that other work on the machine slows them alike."""
    rounds = [[measure() for measure in measures] for _ in range(REPEATS)]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]


def agrees_with_a_scan(lake: Path, request: Search) -> bool:
    indexed, scanned = (list(search(Store(str(lake)), request, use_index).rows) for use_index in (True, False))
    is_same = [row[1:] for row in indexed] == [row[1:] for row in scanned]
    return bool(scanned) and is_same and all(math.isclose(a[0], b[0]) for a, b in zip(indexed, scanned, strict=True))


def main() -> bool:
    rows = panel_rows()
    tenth = set(list(dict.fromkeys(row["cik"] for row in rows))[::10])
    with tempfile.TemporaryDirectory() as name:
        small = built(Path(name, "small"), [row for row in rows if row["cik"] in tenth])
        large = built(Path(name, "large"), rows)
        nights = split_into_nights(large, Path(name, "nights"))
        differing = sum(not agrees_with_a_scan(lake, each) for lake in (large, nights) for each in CHECKED)
        found = [len(list(search(Store(str(lake)), Search(RARE_PHRASE, limit=1000)).rows)) for lake in (small, large)]
        print(f"sections with {RARE_PHRASE}: {found[0]} and {found[1]}")
        for words in TIMED:
            indexed, scanned = medians(*(partial(function_seconds, large, words, use) for use in (True, False)))
            print(f"{words}: {indexed:.3f} s with the index, {scanned:.3f} s by a scan", flush=True)
        command = medians(*(partial(search_command_seconds, lake, RARE_PHRASE) for lake in (small, large, nights)))
        alone = medians(*(partial(function_seconds, lake, RARE_PHRASE) for lake in (small, large, nights)))
        scan = medians(*(partial(function_seconds, lake, RARE_PHRASE, False) for lake in (small, large, nights)))
    for label, times in {"the command": command, "the function": alone, "the function without the index": scan}.items():
        print(f"{label}: small {times[0]:.3f} s, large {times[1]:.3f} s, in {NIGHTS} files {times[2]:.3f} s")
    return all(
        [
            report("searches that differ from a scan", differing, at_most=0),
            report("the command's time for ten times the text", command[1] / command[0], at_most=2),
            report("the function's time for ten times the text", alone[1] / alone[0], at_most=2),
            report(f"the command's time for the same text in {NIGHTS} files", command[2] / command[1], at_most=2),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
