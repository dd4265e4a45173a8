"""The span model and the rules on KPI-EDGAR's own splits, through the installed command."""

import tempfile
from pathlib import Path

from benchmarks.drift_lakes import Lake
from benchmarks.measure import report
from benchmarks.volatility import KPI_EDGAR


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(folder))
        lake.command("ingest", "labels", "numerals", str(KPI_EDGAR))
        lake.command("--set=numerals.precision=bfloat16", "run", "numeral_model")
        [model] = lake.rows("FROM numeral_model")
    print(model)
    return report("token F1 on the test split", model["test_f1"], at_least=0.85)


if __name__ == "__main__":
    raise SystemExit(not main())
