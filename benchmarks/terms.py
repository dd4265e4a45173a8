"""Term classes by cross-validation on the training terms of FinSim, through the installed command."""

import tempfile
from pathlib import Path

from benchmarks.lakes import Lake, Rows
from benchmarks.measure import report, seconds
from benchmarks.pdf_labels import PDFS

FINSIM, FIBO = PDFS.with_name("finsim"), PDFS.with_name("fibo") / "fibo_2021Q1_subset.tar.xz"
METHODS = "SELECT method, is_default, accuracy, mean_rank, terms, definitions FROM term_methods ORDER BY mean_rank"


def measured(lake: Lake, task: str, table: str = "term_methods") -> tuple[Rows, float]:
    """A task's terms replace those of the one before."""
    labels = lake.path.with_suffix(".json")
    labels.write_bytes((FINSIM / f"{task}_train.json").read_bytes())
    lake.command("ingest", "labels", "terms", str(labels), "--prune")
    taken = seconds(lambda: lake.command("run", table))
    print(task, f"in {taken:.0f} s", *(rows := lake.rows(METHODS)), sep="\n", flush=True)
    return rows, taken


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(folder, "lake"))
        measured(lake, "finsim2020")
        lake.command("ingest", "glossary", str(FIBO))
        lake.command("ingest", "prospectuses", *map(str, sorted(PDFS.glob("en_*"))))
        lake.command("run", "term_mentions")
        rows, first = measured(lake, "finsim2020", "prospectus_instruments")
        print(*lake.rows("FROM prospectus_instruments ORDER BY mentions DESC, term LIMIT 25"), sep="\n")
        _, second = measured(lake, "finsim2")
    [default] = (row for row in rows if row["is_default"])
    return all(
        [
            report("accuracy on the terms of 2020", default["accuracy"], at_least=0.9),
            report("mean rank on the terms of 2020", default["mean_rank"], at_most=1.15),
            report("minutes to train", max(first, second) / 60, at_most=20),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(not main())
