"""The span model and the rules on KPI-EDGAR's own splits, and beside its second annotator on the same values."""

import json
import lzma
import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from statistics import fmean

from benchmarks.lakes import Lake
from benchmarks.measure import report
from benchmarks.volatility import KPI_EDGAR
from finlake.jobs.common.arrow import Row
from finlake.jobs.numerals.numeral_model import model_f1, rules_f1
from finlake.models.numerals import HEAD, NumeralEncoder
from finlake.models.roles import numeral_encoder
from finlake.udfs.numerals.attachment import token_f1
from finlake.udfs.numerals.extraction import figure_in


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


def annotated(split: str) -> Iterator[Row]:
    """Each value that the first annotator attached, with the `second` annotator's entity, or None."""
    lines = lzma.decompress(KPI_EDGAR.with_name("kpi_edgar_sentences.jsonl.xz").read_bytes()).splitlines()
    for row in (row for row in map(json.loads, lines) if row["split"] == split):
        text, starts = " ".join(row["tokens"]), [0, *accumulate(len(token) + 1 for token in row["tokens"])]
        first, second = (
            {place: (starts[min(span)], starts[max(span) + 1] - 1) for place, span in entities(row[name]).items()}
            for name in ("tags", "second_annotator_tags")
        )
        for place, entity in first.items():
            figure = figure_in(text, starts[place], starts[place + 1] - 1)
            yield {"text": text, "figure": figure, "entity": entity, "second": second.get(place)}


def compare(split: str, folder: Path) -> None:
    """Prints each one's token F1 against the first annotator, on the values that both annotators attached."""
    encoder, labels = NumeralEncoder(numeral_encoder(str(folder))), list(annotated(split))

    def attach(texts: Sequence[str]) -> list[tuple[int, int]]:
        return [(int(start), int(end)) for start, end in encoder.encode(texts).vectors[:, :2]]

    both = [each for each in labels if each["second"]]
    print(
        f"{split}, on the {len(both)} of {len(labels)} values that both attached: the second annotator "
        f"{fmean(token_f1(each['text'], each['second'], each['entity']) for each in both):.3f}, "
        f"the model {model_f1(both, attach):.3f}, the rules {fmean(map(rules_f1, both)):.3f}"
    )


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(folder))
        lake.command("ingest", "labels", "numerals", str(KPI_EDGAR))
        lake.command("run", "numeral_model")
        [model], [head] = lake.rows("FROM numeral_model"), lake.path.rglob(HEAD)
        print(model)
        for split in ("valid", "test"):
            compare(split, head.parent)
    return report("token F1 on the test split", model["test_f1"], at_least=0.85)


if __name__ == "__main__":
    raise SystemExit(not main())
