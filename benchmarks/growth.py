"""A lake of 2,000 filings, one of 20,000, and 1% more: time, the driver's memory, and files.

The filings are made of the panel's sentences. As in the panel, half of a company's sentences return each year.
"""

import html
import json
import lzma
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import transformers

from benchmarks.measure import FILINGS, FINLAKE, report
from finlake.catalog.discovery import discovered
from finlake.store.tables import Store
from tests.lakes import sql

SMALL, LARGE, ADDED = 2_000, 20_000, 200
YEARS, SENTENCES = 5, 40
PER_DOCUMENT = [
    *("sections", "sentences", "call_turns", "list_items", "non_gaap_mentions", "sentence_sentiment"),
    *("non_gaap_deltas", "call_tone", "document_tone", "section_changes", "numerals", "document_cues"),
]
SUBMISSION = """<SEC-DOCUMENT>{accession}.txt
<SEC-HEADER>
<ACCEPTANCE-DATETIME>{year}0301160000
ACCESSION NUMBER: {accession}
CONFORMED SUBMISSION TYPE: 10-K
CONFORMED PERIOD OF REPORT: {last_year}1231
FILED AS OF DATE: {year}0301
FILER:
\tCOMPANY DATA:
\t\tCOMPANY CONFORMED NAME: FIRM {cik}
\t\tCENTRAL INDEX KEY: {cik:010}
</SEC-HEADER>
<DOCUMENT>
<TYPE>10-K
<TEXT>
<html><body>
<p><b>Item 1A. Risk Factors</b></p>{risks}
<p><b>Item 7. Management's Discussion and Analysis</b></p>{discussion}
<p>Adjusted EBITDA improved by {cik} thousand dollars in {last_year}.</p>
</body></html>
</TEXT>
</DOCUMENT>
</SEC-DOCUMENT>
"""


def panel_sentences() -> list[str]:
    with lzma.open(FILINGS.parent / "panel" / "sp500_items_2021_2024.jsonl.xz", "rt", encoding="utf-8") as lines:
        found = (
            each for line in lines for each in re.findall(r"(?<=\. )[A-Z][^.\n]{80,300}\.", json.loads(line)["text"])
        )
        return sorted(set(found))


def write_filings(folder: Path, numbers: range, sentences: list[str]) -> None:
    """A company's filings are `YEARS` numbers in a row, and those past `LARGE` are a further year of the first ones."""
    for number in numbers:
        cik, age = divmod(number, YEARS) if number < LARGE else (number - LARGE, YEARS)
        cik, year, drawn = cik + 1, 2019 + age, []
        for place in range(SENTENCES):
            seed = f"{cik}-{place}-{year if place % 2 else 0}"
            drawn.append(f"In unit {seed}, {html.escape(random.Random(seed).choice(sentences))}")
        paragraphs = [f"<p>{' '.join(drawn[start : start + 4])}</p>" for start in range(0, SENTENCES, 4)]
        accession, half = f"{cik:010}-{year % 100}-{number:06}", len(paragraphs) // 2
        parts = {"risks": "".join(paragraphs[:half]), "discussion": "".join(paragraphs[half:])}
        (path := folder / str(number % 100) / f"{accession}.txt").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SUBMISSION.format(accession=accession, cik=cik, year=year, last_year=year - 1, **parts))


def save_tiny_model(folder: Path) -> None:
    """BERT's own tokenizer, so that tokens are counted as for FinBERT."""
    transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased").save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = transformers.BertConfig(id2label=dict(enumerate(["positive", "negative", "neutral"])), **sizes)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)


def measured(folder: Path, lake: str, *arguments: object) -> Counter[str]:
    """Seconds, and peak megabytes of the driver's Python and of what a full collection leaves on the JVM's heap.

    That heap is the executor's too. Its resident size says nothing, as a JVM fills what it is given.
    """
    collections, peak = folder / "gc.log", 0
    options = {"sentiment.model": folder / "model", "spark.conf.spark.cleaner.periodicGC.interval": "20s"}
    # The collections that are forced in order to measure must not shrink the heap, which would slow the run.
    java = f"-Xlog:gc:file={collections}::filecount=0 -XX:MaxHeapFreeRatio=100"
    options["spark.conf.spark.driver.extraJavaOptions"] = java
    settings = [f"--set={key}={value}" for key, value in options.items()]
    command = [FINLAKE, "--lake", folder / lake, *settings, *arguments]
    started, driver = time.perf_counter(), psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, driver.memory_info().rss >> 20)
        time.sleep(0.1)
    assert driver.returncode == 0
    heap = max(map(int, re.findall(r"Pause Full.*->(\d+)M", collections.read_text())), default=0)
    return Counter(seconds=round(time.perf_counter() - started), python=peak, heap=heap)


def update(folder: Path, lake: str) -> Counter[str]:
    ingest = measured(folder, lake, "ingest", "filings", folder / "landing")
    run = measured(folder, lake, "run", *PER_DOCUMENT)
    record = json.loads((folder / lake / "_runs" / "latest" / "run.json").read_text())
    print(f"{lake}: ingest {dict(ingest)}, run {dict(run)}, {record['counts']}")
    print("  seconds:", {each["table"]: each["seconds"] for each in record["tables"]}, flush=True)
    return ingest | run | Counter(seconds=ingest["seconds"] + run["seconds"])


def files(lake: Path) -> Counter[str]:
    store = Store(str(lake))
    paths = {name: store.files(table) for name, table in discovered().tables.items() if store.exists(table)}
    paths["_cache"] = list(map(str, store.cache.glob("*/*.parquet")))
    print(
        "  files, MB:",
        {name: (len(each), sum(Path(p).stat().st_size for p in each) >> 20) for name, each in paths.items()},
    )
    return Counter({name: len(each) for name, each in paths.items()})


def main() -> bool:
    sentences = panel_sentences()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_tiny_model(folder / "model")
        write_filings(folder / "landing", range(SMALL), sentences)
        small = update(folder, "small")
        files(folder / "small")
        write_filings(folder / "landing", range(SMALL, LARGE), sentences)
        large = update(folder, "large")
        print(sql(folder / "large", "SELECT sum(length(text)) AS characters FROM documents"))
        write_filings(folder / "landing", range(LARGE, LARGE + ADDED), sentences)
        added = update(folder, "large")
        built = files(folder / "large")
        print("maintain:", dict(measured(folder, "large", "maintain")))
        maintained = files(folder / "large")
    del built["_cache"]  # a file a shard, until `maintain` joins them
    return all(
        [
            report("time for ten times the filings", large["seconds"] / small["seconds"], at_most=10),
            report("the driver's Python for ten times the filings", large["python"] / small["python"], at_most=1.1),
            report("the JVM's live heap for ten times the filings", large["heap"] / small["heap"], at_most=1.5),
            report("1% more, as a share of the build", added["seconds"] / large["seconds"], at_most=0.1),
            report("most files of a table, for each 1,000 filings", max(built.values()) / LARGE * 1000, at_most=5),
            report("most files of a table or the cache after maintain", max(maintained.values()), at_most=10),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
