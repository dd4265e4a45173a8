"""Timing and reporting."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

FILINGS = Path(__file__).resolve().parents[2] / "shared" / "data" / "edgar" / "filings"
FINLAKE = str(Path(sys.executable).parent / "finlake")


def timed(work: Callable[..., Any], *arguments: object) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def seconds(work: Callable[[], object]) -> float:
    return timed(work)[0]


def command_seconds(*command: object) -> float:
    return seconds(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True))


def lake_rows(lake: str | Path, query: str) -> list[dict[str, Any]]:
    command = [FINLAKE, "--lake", str(lake), "sql", query, "--format", "jsonl"]
    return list(map(json.loads, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()))


def peer_output(packages: list[str], script: str, *arguments: object) -> Any:
    """The last line, as JSON, of a script of this folder that is run in an environment with only these packages."""
    command = [Path(FINLAKE).with_name("uv"), "run", "--quiet", "--isolated", "--no-project"]
    command += [*(f"--with={package}" for package in packages), "python", Path(__file__).with_name(script), *arguments]
    return json.loads(
        subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1]
    )


def report(name: str, value: float, *, at_least: float | None = None, at_most: float | None = None) -> bool:
    is_met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    bounds = {"at least": at_least, "at most": at_most}
    target = " and ".join(f"{word} {bound}" for word, bound in bounds.items() if bound is not None)
    print(f"{name}: {value:.4g} (target {target}: {'met' if is_met else 'MISSED'})", flush=True)
    return is_met
