"""A monthly panel of 5,000 made-up firms, 20 years and 20 columns, against a hand-written as-of join in DuckDB."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import FINLAKE, report
from finlake.udfs.backtest.periods import period_ends
from finlake.udfs.volatility.sessions import new_york
from tests.backtest.lakes import lake_of

FIRMS, YEARS, COLUMNS, DOCUMENTS_A_YEAR, REPEATS = 5000, range(2005, 2025), [f"m{n}" for n in range(20)], 4, 3
_BY_HAND = f"""
import duckdb
duckdb.sql('SET enable_progress_bar = false')
query = '''
    WITH documents AS (FROM '{{lake}}/features/*.parquet'),
    grid AS (FROM '{{lake}}/closes.parquet', (SELECT DISTINCT cik FROM documents))
    SELECT g.date, g.cik, ticker, security_id, {", ".join(COLUMNS)}
    FROM grid g ASOF JOIN documents d ON g.cik = d.cik AND g.close > d.available_at
    WHERE epoch(g.close) - epoch(d.available_at) <= 365 * 86400 ORDER BY g.date, g.cik'''
"""
_TIMED = "import time; started = time.perf_counter(); rows = {}; print(time.perf_counter() - started, len(rows))"


def write_lake(lake: Path) -> None:
    rng, quarters = np.random.default_rng(0), len(YEARS) * DOCUMENTS_A_YEAR
    ciks = np.tile(np.arange(1, FIRMS + 1), quarters)
    days = (np.repeat(np.arange(quarters), FIRMS) + rng.random(len(ciks))) * 365.2 / DOCUMENTS_A_YEAR
    times = pd.Timestamp(f"{YEARS[0]}", tz="UTC") + pd.to_timedelta((days * 86400).round(), "s")
    tickers = np.char.add("T", ciks.astype(str))
    values = pd.DataFrame(rng.normal(size=(len(ciks), len(COLUMNS))), columns=COLUMNS)
    lake_of(lake, values.assign(cik=ciks, ticker=tickers, security_id=tickers, available_at=times, kind="filing"))
    sessions = new_york(YEARS[0], YEARS[-1] + 1)
    ends = period_ends(sessions, "month")[: 12 * len(YEARS)]
    closes = {"date": sessions.days[ends].tolist(), "close": pd.to_datetime(sessions.closes[ends], unit="s", utc=True)}
    pd.DataFrame(closes).to_parquet(lake / "closes.parquet")


def measured(command: list[str], output: Path) -> tuple[float, float]:
    """The seconds of a whole process, and its peak memory in GB."""
    with output.open("wb") as file:
        started, process = time.perf_counter(), subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1e6


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        lake, python = Path(folder) / "lake", [sys.executable, "-c"]
        subprocess.run([*python, f"from {__spec__.name} import *; write_lake(Path('{lake}'))"], check=True)
        by_hand, until = _BY_HAND.format(lake=lake), str(YEARS[-1])
        opened = f"import finlake, pandas; lake = finlake.open_lake('{lake}'); "
        commands = {
            "command": [FINLAKE, "--lake", str(lake), "panel", *COLUMNS, "--until", until, "--format", "csv"],
            "command by hand": [*python, by_hand + "duckdb.sql(f\"COPY ({query}) TO '/dev/stdout'\")"],
            "Python": [*python, opened + _TIMED.format(f"lake.panel({COLUMNS}, until={until})")],
            "Python by hand": [
                *python,
                by_hand + "import pandas; " + _TIMED.format("duckdb.sql(query).to_arrow_table()"),
            ],
        }
        seconds, memory = dict.fromkeys(commands, float("inf")), dict.fromkeys(commands, 0.0)
        for _ in range(REPEATS):
            for name, command in commands.items():
                took, peak = measured(command, output := Path(folder) / name)
                took = float(output.read_text().split()[0]) if name.startswith("Python") else took
                seconds[name], memory[name] = min(seconds[name], took), max(memory[name], peak)
        ours, theirs = ((Path(folder) / name).read_bytes() for name in ("command", "command by hand"))
        assert ours == theirs, "the two panels differ"
        print(f"{len(ours.splitlines()) - 1:,} rows, the same byte for byte")
    for name in commands:
        print(f"{name}: {seconds[name]:.2f} s, {memory[name]:.2f} GB")
    met = [
        report(f"{name}, times the join by hand", seconds[name] / seconds[f"{name} by hand"], at_most=2)
        for name in ("command", "Python")
    ]
    return int(not all([*met, report("peak GB", max(memory["command"], memory["Python"]), at_most=2)]))


if __name__ == "__main__":
    sys.exit(main())
