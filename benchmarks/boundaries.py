"""Learned boundaries on texts that they have not seen, through the installed command.

FinSBD's own data is not public. These are the legal sets of `splitting`, and the model-labelled pages of `pdfs`.
"""

import hashlib
import json
import tempfile
from pathlib import Path

from benchmarks import pdf_labels
from benchmarks.lakes import Lake, Rows
from benchmarks.measure import report, seconds
from benchmarks.pdfs import found_in
from benchmarks.splitting import Spans, Text, f1, labelled_texts, spans_in
from finlake.udfs.boundaries.cues import tokens_of
from finlake.udfs.document import Span
from finlake.udfs.pdf.flow import read_pdf

LEARNED = ("--set=sentences.splitter=learned", "--set=list_items.finder=learned")
_LONGEST = 4000


def teach(lake: Lake, labels: Rows) -> None:
    (path := lake.path.with_suffix(".json")).write_text(json.dumps(labels))
    lake.command("ingest", "labels", "boundaries", str(path))


def legal_lake(path: Path, taught: list[Text], unseen: list[Text]) -> Lake:
    (lake := Lake(path)).ingest([{"id": each["id"], "text": each["text"]} for each in unseen])
    teach(lake, [{"text": each["text"], "sentence": each["sentence"]} for each in taught])
    return lake


def sentences_in(lake: Lake) -> Spans:
    return spans_in(lake.path)


def page_labels(group: str) -> Rows:
    """The labels hold only hashes, so their spans are looked for."""
    pages, found = json.loads(pdf_labels.LABELS.read_text())[group], []
    for name in sorted({page["file"] for page in pages}):
        text, layout, _ = read_pdf((pdf_labels.PDFS / name).read_bytes())
        bounds = {int(number): (start, end) for number, start, end in layout.pages}
        for page in (page for page in pages if page["file"] == name and page["page"] in bounds):
            start, end = bounds[page["page"]]
            sentences, items = _spans_of(page, text[start : end + _LONGEST], end - start)
            if sentences:
                last = max(end - start, *(span[1] for span in (*sentences, *items)))
                found.append({"text": text[start : start + last], "sentence": sentences, "item": items})
    return found


def _spans_of(page: dict, text: str, length: int) -> tuple[list[Span], list[Span]]:
    tokens = [(start, end, pdf_labels.plain(text[start:end])) for start, end in tokens_of(text).spans.tolist()]
    tokens, wanted, labels = [each for each in tokens if each[2]], set(page["sentences"].split()), list(page["items"])
    sentences, items = list[Span](), list[Span]()
    for first, (start, _, _) in enumerate(each for each in tokens if each[0] < length):
        whole, hashed = "", hashlib.sha256()
        for _, end, word in tokens[first:]:
            whole += word
            hashed.update(word.encode())
            if hashed.hexdigest()[:8] in wanted and (not sentences or sentences[-1][1] <= start):
                sentences.append((start, end))
            for label in labels if word[-1] in ".;:,)" or text[end : end + 1] == "\n" else ():
                _, before, head, after, tail = label.split()
                if pdf_labels.mark(whole[: int(before)]) == head and pdf_labels.mark(whole[-int(after) :]) == tail:
                    items.append((start, end))
                    labels.remove(label)
    return sentences, items


def main() -> bool:
    texts, best, minutes = labelled_texts(), 0.0, 0.0
    unseen = [each for each in texts if "held out" in each["groups"]]
    with tempfile.TemporaryDirectory() as folder:
        legal = legal_lake(Path(folder, "legal"), [each for each in texts if each not in unseen], unseen)
        (pdfs := Lake(Path(folder, "pdfs"))).command("ingest", "prospectuses", str(pdf_labels.PDFS))
        teach(pdfs, page_labels("development"))
        for method in ("rules", "tagger", "window"):
            options = () if method == "rules" else (*LEARNED, f"--set=boundaries.method={method}")
            taken = seconds(lambda options=options: legal.command(*options, "run", "sentences")) / 60
            found = sentences_in(legal)
            english, french = (f1([t for t in unseen if t["language"] == each], found) for each in ("en", "fr"))
            print(f"{method}, {taken:.1f} minutes: English {english:.3f}, French {french:.3f}", flush=True)
            pdfs.command(*options, "run", "sentences", "list_items")
            print("  pages:", pdf_labels.scores("last labelled", *found_in(pdfs.path)), flush=True)
            if options:
                print(*(each.rows("FROM boundary_model") for each in (legal, pdfs)), sep="\n")
                best, minutes = max(best, english), max(minutes, taken)
    return all([report("F1 in English", best, at_least=0.92), report("minutes to train", minutes, at_most=20)])


if __name__ == "__main__":
    raise SystemExit(not main())
