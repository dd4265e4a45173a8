"""Exact-span F1 of sentences on legal texts that people labelled, and speed, beside other splitters.

The English decisions were labelled by Savelka, Walker, Grabmair and Ashley (2017), and the French constitution by
the annotators of MultiLegalSBD (Brugger, Stürmer and Niklaus, 2023).
"""

import json
import lzma
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.measure import FILINGS, FINLAKE, command_seconds, lake_rows, peer_output, report
from finlake.jobs.text.spark_nlp import spark_nlp_package
from finlake.udfs.document import Span
from finlake.udfs.text.sentences import loose_sentences

LEGAL = FILINGS.parents[1] / "prospectus" / "finsbd"
PEERS = {"pySBD": ["pysbd==0.3.4"], "BlingFire": ["blingfire==0.1.8", "numpy"]}

Text = dict[str, Any]
Spans = dict[str, list[Span]]


def labelled_texts() -> list[Text]:
    """Every second text of each set was kept out of sight while the rules were written."""
    texts = []
    for path in sorted(LEGAL.glob("legal_*/*.jsonl.xz")):
        name = path.name.split(".")[0]
        for number, line in enumerate(lzma.decompress(path.read_bytes()).splitlines()):
            place = {"id": f"{name}-{number}", "language": path.parent.name[-2:]}
            texts.append(json.loads(line) | place | {"groups": ["all", name, *["held out"] * (number % 2)]})
    return texts


def f1(texts: list[Text], found: Spans, group: str = "all") -> float:
    """White space at either end of a span does not count."""
    right = total = 0
    for each in (each for each in texts if group in each["groups"]):
        gold = {_trimmed(each["text"], span["start"], span["end"]) for span in each["sentence"]}
        given = {_trimmed(each["text"], *span) for span in found.get(each["id"], [])}
        right, total = right + len(gold & given), total + len(gold) + len(given)
    return 2 * right / total


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def write_texts(texts: list[Text], path: Path) -> Path:
    path.write_text(
        "".join(json.dumps({key: each[key] for key in ("id", "language", "text")}) + "\n" for each in texts)
    )
    return path


def spans_in(lake: str | Path) -> Spans:
    found = defaultdict(list)
    for row in lake_rows(lake, "SELECT doc_id, start_offset, end_offset FROM sentences"):
        found[row["doc_id"]].append((row["start_offset"], row["end_offset"]))
    return found


def has_spark_nlp_jar() -> bool:
    fetch = ["mvn", "--batch-mode", "--quiet", "dependency:get", f"-Dartifact={spark_nlp_package()}"]
    return subprocess.run(["env", *fetch], capture_output=True, check=False).returncode == 0


def main() -> bool:
    texts, found, job_seconds = labelled_texts(), {}, {}
    with tempfile.TemporaryDirectory() as folder:
        path, lake = write_texts(texts, Path(folder, "texts.jsonl")), Path(folder, "lake")
        command_seconds(FINLAKE, "--lake", lake, "ingest", "texts", path)
        command_seconds(FINLAKE, "--lake", lake, "run", "sections")
        for name in ("finlake", "spark_nlp") if has_spark_nlp_jar() else ("finlake",):
            choice = f"sentences.splitter={name}"
            job_seconds[name] = command_seconds(FINLAKE, "--lake", lake, "--set", choice, "run", "sentences")
            found[name] = spans_in(lake)
        started = time.process_time()
        assert sum(len(loose_sentences(each["text"], 0, len(each["text"]))) for each in texts)
        seconds = {"finlake": time.process_time() - started}
        for peer, packages in PEERS.items():
            reply = peer_output(packages, "peer_splitters.py", peer, path)
            found[peer], seconds[peer] = reply["spans"], reply["seconds"]
    groups = dict.fromkeys(group for each in texts for group in each["groups"])
    for name, spans in found.items():
        print(name, {group: round(f1(texts, spans, group), 3) for group in groups})
    megabytes = sum(len(each["text"]) for each in texts) / 1e6
    print("MB/s on one core:", {name: round(megabytes / taken, 2) for name, taken in seconds.items()})
    print("seconds for `finlake run sentences`:", {name: round(taken) for name, taken in job_seconds.items()})
    if "spark_nlp" not in found:
        print(f"Spark NLP was not measured: Maven did not fetch {spark_nlp_package()}")
    return report("F1", f1(texts, found["finlake"]), at_least=0.85)


if __name__ == "__main__":
    sys.exit(not main())
