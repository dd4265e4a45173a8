"""The span model and the rules on KPI-EDGAR's own splits, through the installed command."""

import json
import lzma
import re
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.lakes import Lake
from benchmarks.measure import report
from benchmarks.volatility import KPI_EDGAR


def entities(tags: list[str | None]) -> dict[int, set[int]]:
    """By a value's token, those of the unbroken KPI span that shares its number."""
    parts = [re.fullmatch(r"(.*?)((?:_\d+)*)", tag or "").groups() for tag in tags]
    spans: dict[str, set[int]] = {}
    for place, (kind, number) in enumerate(parts):
        if kind in ("kpi", "thereof", "kpi_coref"):
            spans.setdefault(number, set()).add(place)
    unbroken = {number: span for number, span in spans.items() if max(span) - min(span) < len(span)}
    values = ((place, number) for place, (kind, number) in enumerate(parts) if re.match("[cp]y|..crease", kind))
    return {place: unbroken[number] for place, number in values if number in unbroken}


def agreement(split: str) -> list[float]:
    """The second annotator's token F1 against the first, on each value that both attached."""
    rows = map(
        json.loads, lzma.decompress(KPI_EDGAR.with_name("kpi_edgar_sentences.jsonl.xz").read_bytes()).splitlines()
    )
    pairs = [(entities(row["tags"]), entities(row["second_annotator_tags"])) for row in rows if row["split"] == split]
    return [2 * len(a[n] & b[n]) / (len(a[n]) + len(b[n])) for a, b in pairs for n in a.keys() & b.keys()]


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(folder))
        lake.command("ingest", "labels", "numerals", str(KPI_EDGAR))
        lake.command("--set=numerals.precision=bfloat16", "run", "numeral_model")
        [model] = lake.rows("FROM numeral_model")
    print(model)
    for split in ("valid", "test"):
        print(f"the second annotator, {split}: {fmean(scores := agreement(split)):.3f} on {len(scores)} labels")
    return report("token F1 on the test split", model["test_f1"], at_least=0.85)


if __name__ == "__main__":
    raise SystemExit(not main())
