"""Timing and reporting."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

FILINGS = Path(__file__).resolve().parents[2] / "shared" / "data" / "edgar" / "filings"
FINLAKE = str(Path(sys.executable).parent / "finlake")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command_seconds(*command: object) -> float:
    return seconds(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True))


def report(name: str, value: float, *, at_least: float | None = None, at_most: float | None = None) -> bool:
    is_met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    target = f"at least {at_least}" if at_least is not None else f"at most {at_most}"
    print(f"{name}: {value:.4g} (target {target}: {'met' if is_met else 'MISSED'})", flush=True)
    return is_met
