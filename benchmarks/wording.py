"""Non-GAAP and forward-looking sentences against model-labelled ones, beside the published keyword rules.

It also gives the speed of both detectors, and the non-GAAP deltas of the 10-K panel. It starts no Spark.
"""

import csv
import hashlib
import json
import lzma
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.lakes import FINANCE
from benchmarks.measure import report
from benchmarks.panel import panel_rows, sentences_of
from finlake.udfs.forward_looking.cues import cues_of
from finlake.udfs.tabular.packaged_lists import packaged_lists, read_packaged_list
from finlake.udfs.tone.deltas import LexiconScores, Sentence
from finlake.udfs.tone.editions import entries_in
from finlake.udfs.tone.lexicon import lexicon_of
from finlake.udfs.tone.measures import Measures, chosen_measures
from finlake.udfs.tone.paired import Cluster, moments_of, paired_test

TARGETS = {"non_gaap": 0.92, "forward_looking": 0.85}
CHOICES = ("regulation_g", "paper")
Labelled = dict[str, str]
Detector = Callable[[Sequence[Labelled]], list[bool]]

_LI = re.compile(
    r"\b(?:will|should|can|could|may|might|expect|anticipate|believe|plan|hope|intend|seek|project|forecast|objective"
    r"|goal)",
    re.I,
)
_LI_PAST = re.compile(r"\b(?:was|were|had|had been) (?:expected|anticipated|forecasted|projected|believed)", re.I)
_MUSLU = re.compile(
    r"\b(?:will\b|future|(?:next|incoming|coming|upcoming|subsequent|following) (?:fiscal|month|period|quarter|year)"
    r"|aim|anticipat|assum|commit|estimat|expect|forecast|foresee|hop[ei]|intend|plan|project|seek|target)",
    re.I,
)
_PLAINLY_NON_GAAP = {
    "constant currency": r"constant.currency",
    "organic": r"\borganic",
    "adjusted ...": r"\badjusted \w",
}


def labelled(part: str) -> list[Labelled]:
    """`development`, `held-out` or `all`. All the sentences of one source are in the same part."""
    with (FINANCE / "releases" / "sentence_labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    parts = [("development", "held-out")[hashlib.sha256(row["source_id"].encode()).digest()[0] % 2] for row in rows]
    return [row for row, own in zip(rows, parts, strict=True) if part in (own, "all")]


def mentioning(measures: Measures, texts: Sequence[str]) -> list[bool]:
    """As the job does it, with the prefilter first."""
    passed = pc.match_substring_regex(pa.array(texts, pa.string()), measures.prefilter).to_pylist()
    return [is_passed and any(measures.find(text)) for text, is_passed in zip(texts, passed, strict=True)]


def looking_forward(texts: Sequence[str], years: Sequence[int | None]) -> list[bool]:
    return list(cues_of(pa.array(texts, pa.string()), pa.array(years, pa.int32())).is_valid().to_pylist())


def year_of(row: Labelled) -> int | None:
    """From a source's id: an accession number, `call:TICKER:DATE` or `mda:CIK:YEAR`."""
    found = re.search(r"^\d{10}-(\d\d)-|:20(\d\d)(?:-|$)", row["source_id"])
    return 2000 + int(found[1] or found[2]) if found else None


def _non_gaap(choice: str, rows: Sequence[Labelled]) -> list[bool]:
    return mentioning(chosen_measures(choice), [row["text"] for row in rows])


def _muslu(row: Labelled) -> bool:
    years, own = map(int, re.findall(r"\b20\d\d\b", row["text"])), year_of(row)
    return bool(_MUSLU.search(row["text"])) or (own is not None and any(year > own for year in years))


DETECTORS: dict[str, dict[str, Detector]] = {
    "non_gaap": {"finlake": partial(_non_gaap, "regulation_g"), "the paper's list": partial(_non_gaap, "paper")},
    "forward_looking": {
        "finlake": lambda rows: looking_forward([row["text"] for row in rows], list(map(year_of, rows))),
        "Li": lambda rows: [bool(_LI.search(row["text"])) and not _LI_PAST.search(row["text"]) for row in rows],
        "Muslu": lambda rows: list(map(_muslu, rows)),
    },
}


def scores(label: str, detector: str, part: str, with_borderline: bool = False) -> dict[str, float]:
    rows = [row for row in labelled(part) if with_borderline or row[f"{label}_borderline"] == "0"]
    found, right = DETECTORS[label][detector](rows), [row[label] == "1" for row in rows]
    hits = sum(one and other for one, other in zip(found, right, strict=True))
    counts = {"rows": len(rows), "positive": sum(right), "precision": hits / sum(found), "recall": hits / sum(right)}
    return counts | {"f1": 2 * hits / (sum(found) + sum(right))}


def _shown(values: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in values.items())


def _accuracy() -> None:
    for label, target in TARGETS.items():
        for part in ("development", "held-out"):
            for detector in DETECTORS[label]:
                for with_borderline in (False, True):
                    name = f"{label}, {part}, {detector}, {'with' if with_borderline else 'without'} borderline rows"
                    print(f"{name}: {_shown(scores(label, detector, part, with_borderline))}")
        report(f"{label}, held-out F1", scores(label, "finlake", "held-out")["f1"], at_least=target)


def _releases() -> None:
    with lzma.open(FINANCE / "releases" / "releases.jsonl.xz", "rt", encoding="utf-8") as lines:
        texts = sentences_of(list(map(json.loads, lines)))
    for name, pattern in (_PLAINLY_NON_GAAP | {"any of those": "|".join(_PLAINLY_NON_GAAP.values())}).items():
        own = [text for text in texts if re.search(pattern, text, re.I)]
        flagged = {choice: sum(mentioning(chosen_measures(choice), own)) for choice in CHOICES}
        print(f"sentences of releases with {name}: {len(own)}. Flagged: {flagged}")


def _speed(texts: list[str]) -> None:
    works = {choice: partial(mentioning, chosen_measures(choice), texts) for choice in CHOICES}
    for name, work in (works | {"forward-looking": partial(looking_forward, texts, [2022] * len(texts))}).items():
        started = time.process_time()
        share = sum(work()) / len(texts)
        print(f"{name}: {len(texts) / (time.process_time() - started):,.0f} sentences a second, {share:.1%} flagged")


def _deltas(reports: list[tuple[int, list[str]]]) -> None:
    lexicons = {name: lexicon_of(entries_in(read_packaged_list(file), 2024)) for name, file in packaged_lists().items()}
    for name in ("henry", "qdap"):
        with (FINANCE / "lexicons" / f"{name}.csv").open(encoding="utf-8") as file:
            lexicons[name] = lexicon_of([(row["category"], row["word"]) for row in csv.DictReader(file)])
    for choice in CHOICES:
        measures, with_mentions = chosen_measures(choice), 0
        deltas: dict[str, dict[int, list[float]]] = {name: defaultdict(list) for name in lexicons}
        for cik, texts in reports:
            sentences = list(map(Sentence, texts, mentioning(measures, texts)))
            with_mentions += any(each.is_non_gaap for each in sentences)
            for tones in LexiconScores(sentences, lexicons).tones(range(len(texts))):
                if tones.delta is not None:
                    deltas[tones.scorer][cik].append(tones.delta)
        print(f"{choice}: {with_mentions} of {len(reports)} reports mention a measure")
        for name, by_firm in deltas.items():
            firms = list(by_firm.values())
            test = paired_test(list(map(moments_of, firms)), [Cluster(len(each), sum(each)) for each in firms])
            print(
                f"  {name}: {test.mean_delta:+.5f}, t {test.t_value:+.1f}, unclustered {test.t_value_unclustered:+.1f}"
            )


def main() -> None:
    _accuracy()
    _releases()
    reports = [(row["cik"], sentences_of([row])) for row in panel_rows() if row["item"] == "7"]
    _speed([text for _, texts in reports for text in texts])
    _deltas(reports)


if __name__ == "__main__":
    main()
