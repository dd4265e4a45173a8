"""PDFs to sentences: exact-span F1 through the installed command, and speed on one core against pdfplumber."""

import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.measure import FINLAKE, command_seconds, lake_rows, peer_output, report
from benchmarks.pdf_labels import PDFS, Found, scores
from finlake.udfs.pdf.flow import read_pdf
from finlake.udfs.sections.prospectus import sections_at_headings
from finlake.udfs.text.sentences import prose_sentences

PDFPLUMBER = "pdfplumber==0.11.8"


def found_in(lake: str | Path) -> tuple[Found, Found]:
    sentences: Found = defaultdict(list)
    items: Found = defaultdict(list)
    for row in lake_rows(lake, "SELECT source, page, s.text FROM sentences s JOIN documents USING (doc_id)"):
        sentences[Path(row["source"]).name, row["page"]].append(row["text"])
    for row in lake_rows(lake, "SELECT source, page, depth, i.text FROM list_items i JOIN documents USING (doc_id)"):
        items[Path(row["source"]).name, row["page"]].append((row["text"], row["depth"]))
    return sentences, items


def our_seconds(paths: list[Path]) -> float:
    started = time.process_time()
    for path in paths:
        text, layout, _ = read_pdf(path.read_bytes())
        assert sections_at_headings(text, layout) and list(prose_sentences(text, 0, len(text), layout.prose or []))
    return time.process_time() - started


def main() -> bool:
    with tempfile.TemporaryDirectory() as lake:
        command_seconds(FINLAKE, "--lake", lake, "ingest", "prospectuses", PDFS)
        command_seconds(FINLAKE, "--lake", lake, "run", "sentences", "list_items")
        found = found_in(lake)
    measured = {group: scores(group, *found) for group in ("development", "last labelled")}
    for group, figures in measured.items():
        print(group, {name: round(value, 3) for name, value in figures.items()})
    paths = sorted(PDFS.glob("*.pdf"))
    before = our_seconds(paths)
    theirs = peer_output([PDFPLUMBER], "peer_pdfs.py", *paths)
    ours = (before + our_seconds(paths)) / 2
    print(f"{theirs['pages']} pages. Seconds: finlake {ours:.1f}, pdfplumber {theirs['seconds']:.1f}")
    return all(
        [
            report("sentences, F1 on the last 30 pages", measured["last labelled"]["sentences"], at_least=0.93),
            report("items, F1 on the last 30 pages", measured["last labelled"]["items"], at_least=0.85),
            report("speed, times pdfplumber's", theirs["seconds"] / ours, at_least=5),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
